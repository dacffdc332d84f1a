package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

const (
	fieldManager = "podfitter-agent"
	// eckFieldManager wrote the objects of an Agent that ECK ran before.
	eckFieldManager = "elastic-operator"
	// appliedAnnotation digests what was last applied, so that a field which is no longer
	// wanted is noticed. Of a Secret's data it covers only the keys.
	appliedAnnotation = "podfitter.dev/applied"
	// neverStored, as a resourceVersion, lets an apply create an object but not change one.
	neverStored = "1"
)

// writer changes the objects of one Agent, and no others.
type writer struct {
	client client.Client
	agent  elasticagent.Agent
}

func (p *pass) writer() writer { return writer{p.client, p.agent} }

// ensure makes an object hold all that desired does, and returns it as stored.
// known is the latest copy at hand, or nil. If that will do, no request is made.
func (w writer) ensure(ctx context.Context, desired, known client.Object) (client.Object, error) {
	manifest, err := manifestOf(desired)
	if err != nil {
		return nil, err
	}
	if known != nil && w.agent.Owns(known) && satisfies(known, manifest) {
		return known, nil
	}
	title := manifest.GetKind() + " " + manifest.GetName()
	live := emptyLike(desired)
	switch err := w.client.Get(ctx, keyOf(desired), live); {
	case apierrors.IsNotFound(err):
		manifest.SetResourceVersion(neverStored)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", title, err)
	case !w.agent.Owns(live):
		return nil, nameTaken(title)
	case satisfies(live, manifest):
		return live, nil
	default:
		manifest.SetUID(live.GetUID())
		if err := w.takeOver(ctx, live); err != nil {
			return nil, fmt.Errorf("claiming the fields of %s: %w", title, err)
		}
	}
	if err := w.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return nil, fmt.Errorf("writing %s: %w", title, err)
	}
	stored := emptyLike(desired)
	return stored, runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, stored)
}

// tryCreate spares a new Secret the read and the apply, which cost the API server far more.
// It returns nil on any failure, and leaves that to ensure.
func (w writer) tryCreate(ctx context.Context, desired *corev1.Secret) client.Object {
	manifest, err := manifestOf(desired)
	if err != nil {
		return nil
	}
	// The reply is decoded into this object, and the data belongs to the caller.
	secret := desired.DeepCopy()
	secret.Annotations = manifest.GetAnnotations()
	if w.client.Create(ctx, secret, client.FieldOwner(fieldManager)) != nil {
		return nil
	}
	return secret
}

func nameTaken(title string) error {
	return holdf(agentv1.ReasonNameTaken, "%s exists and does not belong to this Agent; delete it, or rename the Agent", title)
}

// ensure looks again at a name that is taken, since other people's objects are not watched.
func (p *pass) ensure(ctx context.Context, desired, known client.Object) (client.Object, error) {
	stored, err := p.writer().ensure(ctx, desired, known)
	if err != nil {
		p.lookAgain(pollInterval)
	}
	return stored, err
}

// takeOver claims the fields that ECK or tryCreate wrote, so that the next apply removes those that it does not repeat.
func (w writer) takeOver(ctx context.Context, live client.Object) error {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(eckFieldManager, fieldManager), fieldManager)
	if patch == nil {
		return err
	}
	return w.client.Patch(ctx, live, client.RawPatch(types.JSONPatchType, patch))
}

// remove deletes this very object, if it is the Agent's.
func (w writer) remove(ctx context.Context, object client.Object) error {
	if !w.agent.Owns(object) || object.GetDeletionTimestamp() != nil {
		return nil
	}
	// A Secret's copy is kept for as long as its data is the same, so it may have been disowned since.
	live := emptyLike(object)
	err := w.client.Get(ctx, keyOf(object), live)
	if err == nil && w.agent.Owns(live) {
		err = w.client.Delete(ctx, live, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

func (w writer) secretOf(role elasticagent.SecretRole, data map[string][]byte) *corev1.Secret {
	secret := &corev1.Secret{APIVersion: "v1", Kind: "Secret", ObjectMeta: w.agent.Child(w.agent.SecretName(role)), Data: data}
	switch role {
	case elasticagent.ConfigSecret, elasticagent.VariablesSecret, elasticagent.ServiceTokenSecret:
		secret.Labels[agentv1.CredentialsLabel] = "true"
	case elasticagent.IssuedSecret:
		// cert-manager can be set to make its Certificate the controller.
		secret.OwnerReferences[0].Controller = nil
	}
	return secret
}

// putSecret writes one of the Agent's Secrets, unless it is as wanted.
func (p *pass) putSecret(ctx context.Context, role elasticagent.SecretRole, data map[string][]byte) (*corev1.Secret, error) {
	in := secretInput(p.agent.Namespace, p.agent.SecretName(role))
	desired := p.writer().secretOf(role, data)
	var known client.Object
	if secret, _ := p.knownSecret(in); secret != nil {
		known = secret
	} else if p.Stamper.HoldsSecret(in.namespace, in.Name, nil) {
		known = p.writer().tryCreate(ctx, desired)
	}
	stored, err := p.ensure(ctx, desired, known)
	if err != nil {
		delete(p.memory.secrets, in) // The write may have gone through.
		return nil, err
	}
	p.written[role], p.memory.secrets[in] = true, stored.(*corev1.Secret)
	return p.memory.secrets[in], nil
}

func emptyLike(object client.Object) client.Object {
	return reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
}

func manifestOf(desired client.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	shape := maps.Clone(fields)
	if secret, isSecret := desired.(*corev1.Secret); isSecret {
		shape["data"] = slices.Sorted(maps.Keys(secret.Data))
	}
	text, err := json.Marshal(shape)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	return &unstructured.Unstructured{Object: fields}, unstructured.SetNestedField(fields, hex.EncodeToString(digest[:8]), "metadata", "annotations", appliedAnnotation)
}

// satisfies reports whether applying the manifest would change nothing.
func satisfies(live client.Object, manifest *unstructured.Unstructured) bool {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return false
	}
	// A typed client drops these.
	fields["apiVersion"], fields["kind"] = manifest.GetAPIVersion(), manifest.GetKind()
	return includes(fields, manifest.Object)
}

// includes compares JSON values. It allows for what defaults and other controllers add.
func includes(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := have.(map[string]any)
		for key, value := range want {
			if !includes(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		for _, wanted := range want {
			i := slices.IndexFunc(items, func(item any) bool { return includes(item, wanted) })
			if i < 0 {
				return false
			}
			items = items[i+1:]
		}
		return true
	}
	return have == want || have == nil && want == ""
}
