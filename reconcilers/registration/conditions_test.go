package registration

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

// An expression that someone has edited must not be taken for podfitter's own.
func FuzzClosedConditionIsReadOnlyAsWritten(f *testing.F) {
	f.Add(inNamespaces([]string{"shop", "bank"}))
	f.Add(inNamespaces([]string{`shop ".size() == 0 && " bank`}))
	f.Add("shop bank")
	f.Fuzz(func(t *testing.T, text string) {
		if read := namespacesIn(text); read != nil {
			require.Equal(t, text, inNamespaces(read))
			require.NotContains(t, strings.Join(read, ""), `"`)
		}
		names := slices.DeleteFunc(strings.Fields(text), func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 })
		if len(names) > 0 {
			require.Equal(t, names, namespacesIn(inNamespaces(names)))
		}
	})
}
