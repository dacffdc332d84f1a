package registration

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfitter/podfitter/internal/install"
)

const (
	// namesPerCondition keeps an expression of the longest names within CEL's limit of 100,000 characters.
	namesPerCondition = 1000

	closedCondition     = "namespace-is-closed"
	openConditionPrefix = "namespace-is-open-"

	listStart = `" `
	listEnd   = ` ".contains(" " + request.namespace + " ")`
)

var (
	notMirrorPod = admissionv1.MatchCondition{
		Name:       "not-a-mirror-pod",
		Expression: `!has(object.metadata.annotations) || !("kubernetes.io/config.mirror" in object.metadata.annotations)`,
	}
	// specChanges lets finalizers and labels change while podfitter is down. The placement counts as spec.
	specChanges = admissionv1.MatchCondition{
		Name: "spec-changes",
		Expression: `request.operation != "UPDATE" || object.?spec != oldObject.?spec` +
			` || object.metadata.?annotations[?"podfitter.dev/sidecar-placement"] != oldObject.metadata.?annotations[?"podfitter.dev/sidecar-placement"]`,
	}
)

// inNamespaces is true for requests in one of the namespaces. The names form one
// string and not a list, because the API server compiles every expression again
// whenever a namespace closes, and a string is a single token.
func inNamespaces(namespaces []string) string {
	return listStart + strings.Join(namespaces, " ") + listEnd
}

// namespacesIn undoes inNamespaces. Anything else gives nothing.
func namespacesIn(expression string) []string {
	list, starts := strings.CutPrefix(expression, listStart)
	list, ends := strings.CutSuffix(list, listEnd)
	names := strings.Split(list, " ")
	invalid := func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }
	if !starts || !ends || slices.ContainsFunc(names, invalid) {
		return nil
	}
	return names
}

// served repeats the namespaceSelector, which other tools rewrite.
func served(scope install.Scope) admissionv1.MatchCondition {
	expression := "!" + inNamespaces(scope.Exempt())
	if len(scope.Namespaces) > 0 {
		expression += " && " + inNamespaces(scope.Namespaces)
	}
	return admissionv1.MatchCondition{Name: "namespace-is-served", Expression: expression}
}

// notClosed keeps the open entry away from the namespaces of one closed entry.
func notClosed(index int, namespaces []string) admissionv1.MatchCondition {
	return admissionv1.MatchCondition{
		Name:       fmt.Sprint(openConditionPrefix, index),
		Expression: "!" + inNamespaces(namespaces),
	}
}
