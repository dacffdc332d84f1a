package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/wI2L/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/report"
)

const (
	maxDifferences = 100
	maxValueBytes  = 1024
)

// Missing is the difference of an object that the member lacks.
func Missing() []placement.Difference {
	return []placement.Difference{{Path: "/", ValueInHub: "(the whole object)"}}
}

// Diff lists the fields in which the member's object differs from the hub's.
func Diff(hub, member *unstructured.Unstructured) ([]placement.Difference, error) {
	patch, err := jsondiff.Compare(comparedPart(hub), comparedPart(member), jsondiff.UnmarshalFunc(keepNumbers))
	if err != nil {
		return nil, err
	}
	var differences []placement.Difference
	for _, operation := range patch[:min(len(patch), maxDifferences)] {
		// Other tools keep a copy of a Secret in its annotations.
		hidden := isSecret(hub) && operation.Path != "/type" && operation.Path != "/immutable" && !strings.HasPrefix(operation.Path, "/metadata/labels/")
		show := func(value any) string {
			if hidden {
				return Redacted
			}
			return report.Shorten(fmt.Sprint(value), maxValueBytes)
		}
		difference := placement.Difference{Path: report.Shorten(operation.Path, maxValueBytes)}
		if operation.Type != jsondiff.OperationAdd {
			difference.ValueInHub = show(operation.OldValue)
		}
		if operation.Type != jsondiff.OperationRemove {
			difference.ValueInMember = show(operation.Value)
		}
		differences = append(differences, difference)
	}
	return differences, nil
}

// keepNumbers keeps large integers exact, and out of scientific notation.
func keepNumbers(encoded []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// comparedPart is an object without the fields that comparison ignores. The spec hash is
// taken of it and stored, so its form, down to the empty lists, must not change.
func comparedPart(object *unstructured.Unstructured) map[string]any {
	object = object.DeepCopy()
	stripServerFields(object)
	object.SetName("")
	object.SetGenerateName("")
	object.SetNamespace("")
	object.SetLabels(withoutReservedKeys(object.GetLabels()))
	object.SetAnnotations(withoutReservedKeys(object.GetAnnotations()))
	for _, field := range []string{"finalizers", "managedFields", "ownerReferences"} {
		_ = unstructured.SetNestedSlice(object.Object, []any{}, "metadata", field) // the labels made metadata a map
	}
	return object.Object
}

func withoutReservedKeys(entries map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, entries)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "k8s.io/") || strings.Contains(key, "kubernetes-fleet.io/")
	})
	return kept
}
