package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

var (
	serverSetMetadata = []string{
		"uid", "resourceVersion", "generation", "selfLink", "managedFields",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	}
	bookkeepingAnnotations = []string{
		placement.SpecHashAnnotation, placement.LastAppliedAnnotation,
		corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/revision",
	}
)

// Desired is a manifest made ready to apply.
type Desired struct {
	// Object has no status, owners or server-set metadata.
	Object *unstructured.Unstructured
	// Hash is the value of the spec-hash annotation.
	Hash string
	// Notes name parts of the manifest that have no effect.
	Notes []string
}

// Decode reads the whole manifest.
func (m Manifest) Decode() (*Desired, error) {
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(m.Raw, &object.Object); err != nil {
		return nil, fmt.Errorf("not a Kubernetes object: %w", err)
	}
	for _, field := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", field); err != nil {
			return nil, fmt.Errorf("metadata.%s must hold strings only", field)
		}
	}
	// KubeFleet's agent computes the same hash, so drift that it held back stays held back.
	encoded, err := json.Marshal(comparedPart(object))
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	d := &Desired{Object: object, Hash: hex.EncodeToString(sum[:])}

	if len(object.GetOwnerReferences()) > 0 {
		d.Notes = append(d.Notes, "metadata.ownerReferences has no effect")
	}
	if object.GetNamespace() != m.Namespace {
		d.Notes = append(d.Notes, "metadata.namespace has no effect on a cluster-scoped kind")
	}
	switch value := object.GetAnnotations()[placement.RecreateAnnotation]; value {
	case "", "true", "false":
	default:
		return nil, fmt.Errorf(`annotation %s must be "true" or "false"`, placement.RecreateAnnotation)
	}
	object.SetNamespace(m.Namespace)
	stripServerFields(object)
	annotations := object.GetAnnotations()
	for _, name := range bookkeepingAnnotations {
		delete(annotations, name)
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
	if m.GroupKind == SecretKind {
		return d, foldStringData(object)
	}
	return d, nil
}

func stripServerFields(object *unstructured.Unstructured) {
	delete(object.Object, "status")
	object.SetOwnerReferences(nil)
	for _, field := range serverSetMetadata {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	// Typed clients write these as null.
	unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "creationTimestamp")
	unstructured.RemoveNestedField(object.Object, "spec", "jobTemplate", "spec", "template", "metadata", "creationTimestamp")
}

// Recreate reports whether the object comes back after it was deleted.
func (d *Desired) Recreate() bool {
	return d.Object.GetAnnotations()[placement.RecreateAnnotation] != "false"
}

// Stamped returns the object with its hash and, for client-side apply, the base of the next patch.
// That base is left blank if it does not fit in the annotations.
func (d *Desired) Stamped(how placement.ApplyType) (*unstructured.Unstructured, error) {
	object := d.Object.DeepCopy()
	annotations := map[string]string{placement.SpecHashAnnotation: d.Hash}
	maps.Copy(annotations, object.GetAnnotations())
	object.SetAnnotations(annotations)
	if how == placement.ServerSideApply {
		return object, nil
	}
	base, err := json.Marshal(withoutSecretValues(object).Object)
	if err != nil {
		return nil, errors.New("the manifest cannot be written as JSON")
	}
	annotations[placement.LastAppliedAnnotation] = string(base)
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		annotations[placement.LastAppliedAnnotation] = ""
	}
	object.SetAnnotations(annotations)
	return object, nil
}

// OwnerReference ties a placed object to its AppliedWork.
func OwnerReference(record *placement.AppliedWork) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: placement.GroupVersion.String(), Kind: placement.AppliedWorkKind,
		Name: record.Name, UID: record.UID, BlockOwnerDeletion: new(true),
	}
}

// Fingerprint changes with everything in a live object that a decision to write depends on.
func Fingerprint(live *unstructured.Unstructured) [sha256.Size]byte {
	content := maps.Clone(live.Object)
	delete(content, "status")
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "resourceVersion")
		delete(metadata, "managedFields")
		content["metadata"] = metadata
	}
	encoded, _ := json.Marshal(content) // it was decoded from JSON
	return sha256.Sum256(encoded)
}
