package inject

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/config"
	"github.com/podfitter/podfitter/internal/install"
)

// crdSchema does to a custom resource what the API server does before it calls webhooks.
// The API server's own packages for that would bring CEL into the binary.
type crdSchema struct{ root *spec.Schema }

func loadSchema(kind install.Kind) crdSchema {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct {
					OpenAPIV3Schema *spec.Schema `json:"openAPIV3Schema"`
				} `json:"schema"`
			} `json:"versions"`
		} `json:"spec"`
	}
	text, err := config.CRD(kind.CRD())
	if err == nil {
		err = yaml.Unmarshal(text, &crd)
	}
	if err != nil {
		panic(fmt.Errorf("reading the embedded CRD %s: %w", kind.CRD(), err))
	}
	return crdSchema{crd.Spec.Versions[0].Schema.OpenAPIV3Schema}
}

// admit returns the resource with its defaults and without its status, and what is wrong with it.
func (s crdSchema) admit(text []byte) (defaulted []byte, problems []string) {
	var resource map[string]any
	if err := utiljson.Unmarshal(text, &resource); err != nil {
		return text, []string{err.Error()}
	}
	delete(resource, "status")
	problems = settle(resource, s.root, "")
	for _, err := range validate.NewSchemaValidator(s.root, nil, "", strfmt.Default).Validate(resource).Errors {
		problems = append(problems, strings.TrimPrefix(strings.Replace(err.Error(), " in body ", ": ", 1), "."))
	}
	slices.Sort(problems)
	defaulted, _ = json.Marshal(resource) // It came from JSON.
	return defaulted, problems
}

// settle drops nulls, fills in defaults, and finds repeats in lists whose items must differ.
func settle(value any, schema *spec.Schema, path string) (problems []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if value[name] == nil {
				value[name] = property.Default
			}
			if value[name] == nil {
				delete(value, name)
			} else {
				problems = append(problems, settle(value[name], &property, path+"."+name)...)
			}
		}
	case []any:
		if schema.Items == nil {
			return nil
		}
		seen := map[string]bool{}
		for i, item := range value {
			at := fmt.Sprintf("%s[%d]", path, i)
			problems = append(problems, settle(item, schema.Items.Schema, at)...)
			if id, unique := identity(item, schema); unique && seen[id] {
				problems = append(problems, fmt.Sprintf("%s: Duplicate value: %s", at[1:], id))
			} else {
				seen[id] = true
			}
		}
	}
	return problems
}

func identity(item any, list *spec.Schema) (id string, unique bool) {
	listType, _ := list.Extensions.GetString("x-kubernetes-list-type")
	if keys, keyed := list.Extensions.GetStringSlice("x-kubernetes-list-map-keys"); keyed {
		members, _ := item.(map[string]any)
		for _, key := range keys {
			id += fmt.Sprintf(" %s=%v", key, members[key])
		}
		return strings.TrimSpace(id), true
	}
	if listType == "set" {
		return fmt.Sprint(item), true
	}
	return "", false
}
