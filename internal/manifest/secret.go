package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Redacted stands in for a Secret's value.
const Redacted = "(redacted for security reasons)"

// shortestHidden keeps a value such as "1" from mangling a message.
const shortestHidden = 4

func isSecret(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == SecretKind
}

// foldStringData does what the API server would. It never returns stringData,
// so a key dropped from there could otherwise not be removed.
func foldStringData(secret *unstructured.Unstructured) error {
	data, _, dataErr := unstructured.NestedNullCoercingStringMap(secret.Object, "data")
	plain, _, plainErr := unstructured.NestedNullCoercingStringMap(secret.Object, "stringData")
	if dataErr != nil || plainErr != nil { // these errors quote the value
		return errors.New("data and stringData must hold strings only")
	}
	folded := map[string]any{}
	var invalid []string
	for key, value := range data {
		if _, err := base64.StdEncoding.DecodeString(value); err != nil {
			invalid = append(invalid, key)
		}
		folded[key] = value
	}
	if len(invalid) > 0 {
		return fmt.Errorf("data[%q] is not base64", slices.Min(invalid))
	}
	for key, value := range plain {
		folded[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	delete(secret.Object, "stringData")
	delete(secret.Object, "data")
	if len(folded) > 0 {
		secret.Object["data"] = folded
	}
	return nil
}

// withoutSecretValues keeps a Secret's keys, which is all that a three-way patch needs of its base.
func withoutSecretValues(object *unstructured.Unstructured) *unstructured.Unstructured {
	if !isSecret(object) {
		return object
	}
	object = object.DeepCopy()
	// The API server drops any other field, such as a misspelt stringData.
	maps.DeleteFunc(object.Object, func(field string, _ any) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable", "data"}, field)
	})
	data, _ := object.Object["data"].(map[string]any)
	for key := range data {
		data[key] = ""
	}
	return object
}

// Explain returns the text of an error about the object, without the values of a Secret.
func (d *Desired) Explain(err error) string {
	if !isSecret(d.Object) {
		return err.Error()
	}
	// A validation error may quote the whole live object.
	var status apierrors.APIStatus
	if apierrors.IsInvalid(err) && errors.As(err, &status) && status.Status().Details != nil {
		var causes []string
		for _, cause := range status.Status().Details.Causes {
			if cause.Field == "" { // the words of an admission policy
				causes = append(causes, d.Hide(cause.Message))
			} else {
				causes = append(causes, cause.Field+" "+string(cause.Type))
			}
		}
		return "the Secret is invalid: " + strings.Join(causes, ", ")
	}
	return d.Hide(err.Error())
}

// Hide removes a Secret's values from a text that the API server or a webhook wrote.
func (d *Desired) Hide(text string) string {
	if !isSecret(d.Object) {
		return text
	}
	data, _, _ := unstructured.NestedStringMap(d.Object.Object, "data")
	var values []string
	for _, encoded := range data {
		if plain, _ := base64.StdEncoding.DecodeString(encoded); len(plain) >= shortestHidden {
			// A message may quote a value, which changes one with line breaks or quotes.
			quoted := strconv.Quote(string(plain))
			values = append(values, encoded, string(plain), quoted[1:len(quoted)-1])
		}
	}
	// One value may start with another.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, Redacted)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
