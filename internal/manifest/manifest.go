// Package manifest decides, without API traffic, what the manifests of a Work
// mean: their identity and order, their patches, their differences and their availability.
package manifest

import (
	"errors"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/jsonshape"
)

// maxDepth is far beyond any CRD's schema. Comparing and merging cost the square of the depth.
const maxDepth = 256

// Kinds that get special treatment.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
)

// ErrGenerateName refuses a manifest whose object could not be found again.
var ErrGenerateName = errors.New("metadata.generateName cannot be tracked: set metadata.name")

// Key identifies an object in every version of its API.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key in an identifier.
func KeyOf(id placement.Identifier) Key {
	return Key{schema.GroupKind{Group: id.Group, Kind: id.Kind}, id.Namespace, id.Name}
}

func (k Key) String() string { return k.GroupKind.String() + " " + path.Join(k.Namespace, k.Name) }

// Manifest is one entry of a Work, read no further than its identity.
type Manifest struct {
	Key
	Version string
	Raw     []byte
	// Err says why the manifest cannot be used. The identity is then as complete as could be read.
	Err error
}

// Parse reads the identity of a manifest.
func Parse(raw []byte) Manifest {
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
			Namespace    string `json:"namespace"`
		} `json:"metadata"`
	}
	decodeErr := json.Unmarshal(raw, &header)
	version, versionErr := schema.ParseGroupVersion(header.APIVersion)
	m := Manifest{
		Key:     Key{schema.GroupKind{Group: version.Group, Kind: header.Kind}, header.Metadata.Namespace, header.Metadata.Name},
		Version: version.Version,
		Raw:     raw,
	}
	// Each of these becomes a segment of a URL.
	switch {
	case decodeErr != nil:
		m.Err = fmt.Errorf("not a Kubernetes object: %w", decodeErr)
	case jsonshape.Of(raw).Depth > maxDepth:
		m.Err = fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	case versionErr != nil || len(validation.IsDNS1123Label(m.Version)) > 0 || m.Group != "" && len(validation.IsDNS1123Subdomain(m.Group)) > 0:
		m.Err = fmt.Errorf("apiVersion %q is not of the form group/version", header.APIVersion)
	case m.Kind == "":
		m.Err = errors.New("kind is missing")
	case m.Name == "" && header.Metadata.GenerateName != "":
		m.Err = ErrGenerateName
	case m.Name == "":
		m.Err = errors.New("metadata.name is missing")
	case len(rest.IsValidPathSegmentName(m.Name)) > 0:
		m.Err = fmt.Errorf("metadata.name %q %s", m.Name, rest.IsValidPathSegmentName(m.Name)[0])
	case m.Namespace != "" && len(validation.IsDNS1123Label(m.Namespace)) > 0:
		m.Err = fmt.Errorf("metadata.namespace %q is not a namespace name", m.Namespace)
	}
	return m
}

// List is what one generation of a Work wants.
type List struct {
	Manifests []Manifest

	keys       map[Key]bool
	namespaces map[string]bool
	kinds      map[schema.GroupKind]bool
}

// NewList indexes a Work's manifests. One that cannot be applied still counts as wanted.
func NewList(manifests []placement.Manifest) *List {
	list := &List{keys: make(map[Key]bool, len(manifests)), namespaces: map[string]bool{}, kinds: map[schema.GroupKind]bool{}}
	for _, entry := range manifests {
		m := Parse(entry.Raw)
		list.Manifests = append(list.Manifests, m)
		list.namespaces[m.Namespace], list.kinds[m.GroupKind] = true, true
		// The kind may be cluster-scoped, and then its namespace is ignored.
		list.keys[m.Key], list.keys[Key{GroupKind: m.GroupKind, Name: m.Name}] = true, true
	}
	return list
}

// Has reports whether the object is listed.
func (l *List) Has(key Key) bool { return l.keys[key] }

// HasAnyIn reports whether an object in the namespace is listed.
func (l *List) HasAnyIn(namespace string) bool { return l.namespaces[namespace] }

// HasAnyOf reports whether an object of the kind is listed.
func (l *List) HasAnyOf(kind schema.GroupKind) bool { return l.kinds[kind] }

// Stale returns the entries of a record that are not listed, in linear time.
func (l *List) Stale(record []placement.AppliedResource) []placement.AppliedResource {
	var stale []placement.AppliedResource
	for _, entry := range record {
		if !l.Has(KeyOf(entry.Identifier)) {
			stale = append(stale, entry)
		}
	}
	return stale
}
