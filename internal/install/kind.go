package install

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a custom kind that podfitter serves.
type Kind struct {
	schema.GroupVersionKind
	Plural string
}

// CRD is the name of the kind's definition.
func (k Kind) CRD() string { return k.Plural + "." + k.Group }

// ValidatorPath is where the kind's validator is served, if it has one.
func (k Kind) ValidatorPath() string {
	return "/validate-" + strings.ReplaceAll(k.Group, ".", "-") + "-" + k.Version + "-" + strings.ToLower(k.Kind)
}
