package manifest

import (
	"errors"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

// ErrNoPatch says that only the API server can merge: a base is lacking, or
// the object is malformed, or it has fields that are newer than our types.
var ErrNoPatch = errors.New("no three-way patch can be computed")

// Patch is a request body and its type.
type Patch struct {
	Type types.PatchType
	Body []byte
}

// lacksBase reports whether the stamped object has no room for a base,
// or the live one was placed without, so that removed fields would stay.
func lacksBase(stamped, live *unstructured.Unstructured) bool {
	has := live.GetAnnotations()
	return stamped.GetAnnotations()[placement.LastAppliedAnnotation] == "" ||
		has[placement.SpecHashAnnotation] != "" && has[placement.LastAppliedAnnotation] == ""
}

// ThreeWay returns the client-side patch from live to stamped, or nil if there is nothing to change.
// It applies only to that very object and, if locked, only to that version of it.
func ThreeWay(stamped, live *unstructured.Unstructured, locked bool) (*Patch, error) {
	if lacksBase(stamped, live) {
		return nil, ErrNoPatch
	}
	before := lastApplied(live)
	base, baseErr := json.Marshal(before)
	wanted, wantedErr := json.Marshal(keepSharedMaps(before, stamped))
	current, currentErr := json.Marshal(live.Object)
	if err := errors.Join(baseErr, wantedErr, currentErr); err != nil {
		return nil, err
	}
	patch, err := merge(live, base, wanted, current)
	if err != nil {
		return nil, ErrNoPatch // the cause may quote a Secret
	}

	var body unstructured.Unstructured
	if err := json.Unmarshal(patch.Body, &body.Object); err != nil || len(body.Object) == 0 {
		return nil, err
	}
	body.SetUID(live.GetUID())
	if locked {
		body.SetResourceVersion(live.GetResourceVersion())
	}
	patch.Body, err = json.Marshal(body.Object)
	return &patch, err
}

func merge(live *unstructured.Unstructured, base, wanted, current []byte) (_ Patch, err error) {
	// The library panics on some malformed lists.
	defer func() {
		if recover() != nil {
			err = ErrNoPatch
		}
	}()
	kind := live.GroupVersionKind()
	// The scheme also has podfitter's custom kinds, which take no strategic patch. Only built-in kinds have protobuf.
	typed, _ := scheme.Scheme.New(kind)
	if _, builtIn := typed.(interface{ Marshal() ([]byte, error) }); builtIn {
		rules, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return Patch{}, err
		}
		body, err := strategicpatch.CreateThreeWayMergePatch(base, wanted, current, rules, true)
		return Patch{types.StrategicMergePatchType, body}, err
	}
	body, err := jsonmergepatch.CreateThreeWayJSONMergePatch(base, wanted, current)
	return Patch{types.MergePatchType, body}, err
}

// lastApplied reads the base of a patch. One that is damaged counts as empty, which removes nothing.
func lastApplied(live *unstructured.Unstructured) map[string]any {
	var base unstructured.Unstructured
	if json.Unmarshal([]byte(live.GetAnnotations()[placement.LastAppliedAnnotation]), &base.Object) != nil || base.Object == nil {
		return map[string]any{}
	}
	// KubeFleet's agent records its owner reference there, which the patch must not remove.
	stripServerFields(&base)
	if isSecret(&base) {
		_ = foldStringData(&base) // on failure, the keys stay
	}
	return base.Object
}

// keepSharedMaps leaves an empty map where one has left the manifest.
// Otherwise it would be removed whole, with the entries that others put in it.
func keepSharedMaps(base map[string]any, stamped *unstructured.Unstructured) map[string]any {
	stamped = stamped.DeepCopy()
	for _, path := range [][]string{{"metadata", "labels"}, {"data"}, {"binaryData"}} {
		before, _, _ := unstructured.NestedFieldNoCopy(base, path...)
		after, _, _ := unstructured.NestedFieldNoCopy(stamped.Object, path...)
		if _, wasMap := before.(map[string]any); wasMap && after == nil {
			_ = unstructured.SetNestedMap(stamped.Object, map[string]any{}, path...) // metadata is a map
		}
	}
	return stamped.Object
}

// OwnersManager is the field manager of an OwnersPatch, which leaves the object's content alone.
const OwnersManager = "podfitter-owners"

// OwnersPatch replaces an object's owners, unless the object has changed since it was read.
func OwnersPatch(live metav1.Object, owners []metav1.OwnerReference) (Patch, error) {
	type metadata struct {
		ResourceVersion string                  `json:"resourceVersion"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
	}
	body, err := json.Marshal(map[string]metadata{"metadata": {live.GetResourceVersion(), owners}})
	return Patch{types.MergePatchType, body}, err
}

// SoleManager reports whether nobody else manages a field of the object, its status aside.
func SoleManager(live metav1.Object) bool {
	return !slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return !slices.Contains([]string{placement.FieldManager, OwnersManager, "before-first-apply"}, entry.Manager) && entry.Subresource != "status"
	})
}

// Untouched reports whether an object that was given stamped still has all of it, and nothing from anyone else.
func Untouched(stamped, live *unstructured.Unstructured) bool {
	return SoleManager(live) && contains(live.Object, stamped.Object)
}

func contains(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		whole, _ := whole.(map[string]any)
		for key, value := range part {
			if !contains(whole[key], value) {
				return false
			}
		}
		return true
	case []any:
		whole, _ := whole.([]any)
		return slices.EqualFunc(whole, part, contains)
	default:
		return reflect.DeepEqual(whole, part)
	}
}
