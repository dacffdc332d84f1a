package confighash

import (
	"context"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/watched"
)

// Summary is all that is remembered of a ConfigMap or Secret: a digest for each key.
type Summary struct {
	namespace, name string
	keys            []keyDigest // sorted by key
	ignored         bool
	match           bool
}

type keyDigest struct {
	key    string
	digest [16]byte
}

// Summarise reduces a *corev1.ConfigMap or *corev1.Secret.
func Summarise(object client.Object) *Summary {
	isTrue := func(annotation string) bool {
		on, _ := strconv.ParseBool(normalise(object.GetAnnotations()[annotation]))
		return on
	}
	s := &Summary{namespace: object.GetNamespace(), name: object.GetName(), ignored: isTrue(reloaderIgnore), match: isTrue(reloaderMatch)}
	switch typed := object.(type) {
	case *corev1.ConfigMap:
		s.keys = appendDigests(appendDigests(nil, typed.Data), typed.BinaryData)
	case *corev1.Secret:
		s.keys = appendDigests(nil, typed.Data)
	}
	slices.SortFunc(s.keys, func(a, b keyDigest) int { return strings.Compare(a.key, b.key) })
	return s
}

func appendDigests[V string | []byte](digests []keyDigest, data map[string]V) []keyDigest {
	digests = slices.Grow(digests, len(data))
	for key, value := range data {
		sum := sha256.Sum256([]byte(value))
		digests = append(digests, keyDigest{key, [16]byte(sum[:])})
	}
	return digests
}

// find accepts nil, which stands for an object that does not exist.
func (s *Summary) find(key string) (keyDigest, bool) {
	if s != nil {
		if i, found := slices.BinarySearchFunc(s.keys, key, func(k keyDigest, key string) int { return strings.Compare(k.key, key) }); found {
			return s.keys[i], true
		}
	}
	return keyDigest{}, false
}

func (s *Summary) equal(other *Summary) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.ignored == other.ignored && s.match == other.match && slices.Equal(s.keys, other.keys)
}

// Contents holds the summary of every ConfigMap and Secret.
type Contents struct {
	tables [len(kinds)]*watched.Table[Summary, watched.NoIndex]
}

// NewContents returns an empty set.
func NewContents() *Contents {
	var c Contents
	for _, kind := range kinds {
		c.tables[kind] = watched.NewTable[Summary, watched.NoIndex](nil)
	}
	return &c
}

// Follow keeps the set equal to the namespaces that pass the test.
func (c *Contents) Follow(cluster *watched.Cluster, wanted func(namespace string) bool) {
	row := func(object client.Object) *Summary {
		if !wanted(object.GetNamespace()) {
			return nil
		}
		return Summarise(object)
	}
	watched.Follow(cluster, c.tables[ConfigMap], watched.Source[Summary]{List: &corev1.ConfigMapList{}, Row: row})
	watched.Follow(cluster, c.tables[Secret], watched.Source[Summary]{List: &corev1.SecretList{}, Row: row})
}

// Set stores a summary, or forgets the object if it is nil.
func (c *Contents) Set(namespace string, object Object, summary *Summary) {
	c.tables[object.Kind].Set(namespace, object.Name, summary)
}

func (c *Contents) get(namespace string, object Object) *Summary {
	return c.tables[object.Kind].Get(namespace, object.Name)
}

// OnChange reports each object that comes, goes or changes in a way that can matter.
func (c *Contents) OnChange(listener func(namespace string, object Object)) {
	for _, kind := range kinds {
		c.tables[kind].OnChange(func(before, after *Summary) {
			if before.equal(after) {
				return
			}
			if after == nil {
				after = before
			}
			listener(after.namespace, Object{kind, after.name})
		})
	}
}

// Current reports whether the API server holds what this set holds of the object.
func (c *Contents) Current(ctx context.Context, live client.Reader, namespace string, object Object) (bool, error) {
	_, current, err := c.CurrentVersion(ctx, live, namespace, object)
	return current, err
}

// CurrentVersion is Current, with the object's resource version. That is empty if there is no object.
func (c *Contents) CurrentVersion(ctx context.Context, live client.Reader, namespace string, object Object) (version string, current bool, err error) {
	var fetched client.Object = &corev1.ConfigMap{}
	if object.Kind == Secret {
		fetched = &corev1.Secret{}
	}
	err = live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: object.Name}, fetched)
	if apierrors.IsNotFound(err) {
		return "", c.get(namespace, object) == nil, nil
	}
	return fetched.GetResourceVersion(), err == nil && c.get(namespace, object).equal(Summarise(fetched)), err
}

// HoldsSecret is Current for a Secret that is at hand. Nil stands for one that does not exist.
func (c *Contents) HoldsSecret(namespace, name string, secret *corev1.Secret) bool {
	held := c.get(namespace, Object{Secret, name})
	if secret == nil {
		return held == nil
	}
	return held.equal(Summarise(secret))
}

// Missing returns the first thing that the pod requires and that does not exist.
func (c *Contents) Missing(namespace string, refs []Ref) (Ref, bool) {
	for _, ref := range refs {
		if !ref.satisfiedBy(c.get(namespace, ref.Object)) {
			return ref, true
		}
	}
	return Ref{}, false
}

func (r Ref) satisfiedBy(summary *Summary) bool {
	if !r.Required {
		return true
	}
	_, found := summary.find(r.Key)
	return found || r.Key == "" && summary != nil
}

// patternMatches spares each admission a scan of its namespace.
type patternMatches struct {
	membership uint64
	names      []string
}

func (c *Contents) matching(namespace string, kind Kind, r *rules) []string {
	if len(r.patterns) == 0 {
		return nil
	}
	membership := c.tables[kind].Membership(namespace)
	if known := r.matched.Load(); known != nil && known.membership == membership {
		return known.names
	}
	matches := &patternMatches{membership: membership}
	for _, summary := range c.tables[kind].List(namespace) {
		if r.matchesPattern(summary.name) {
			matches.names = append(matches.names, summary.name)
		}
	}
	r.matched.Store(matches)
	return matches.names
}
