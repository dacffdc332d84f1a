package registration

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/internal/install"
)

// The entries below spell out every default, so that they equal what the API
// server stores. The chart ships the same open entry and validator.

const (
	openEntryName     = "open.pods.podfitter.dev"
	closedEntryPrefix = "closed"
	podEntrySuffix    = ".pods.podfitter.dev"
	timeoutSeconds    = int32(5)
)

func podEntry(name string, policy admissionv1.FailurePolicyType, target admissionv1.WebhookClientConfig) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{
		Name:                    name,
		ClientConfig:            target,
		Rules:                   rules("", "v1", "pods", admissionv1.Create),
		FailurePolicy:           &policy,
		MatchPolicy:             new(admissionv1.Equivalent),
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(timeoutSeconds),
		AdmissionReviewVersions: []string{"v1"},
		ReinvocationPolicy:      new(admissionv1.IfNeededReinvocationPolicy),
		MatchConditions:         []admissionv1.MatchCondition{notMirrorPod},
	}
}

// openEntry admits pods unchanged when podfitter is down.
func openEntry(scope install.Scope, target admissionv1.WebhookClientConfig) admissionv1.MutatingWebhook {
	entry := podEntry(openEntryName, admissionv1.Ignore, target)
	entry.NamespaceSelector = selectNamespaces(scope.Exempt(), scope.Namespaces)
	entry.MatchConditions = append(entry.MatchConditions, served(scope))
	return entry
}

// closedEntry refuses pods when podfitter is down. Conditions can only narrow an
// entry, so namespaces that overflow one condition need further entries.
func closedEntry(name string, namespaces []string, selector *metav1.LabelSelector, target admissionv1.WebhookClientConfig) admissionv1.MutatingWebhook {
	entry := podEntry(name, admissionv1.Fail, target)
	entry.NamespaceSelector = selector
	entry.MatchConditions = append(entry.MatchConditions,
		admissionv1.MatchCondition{Name: closedCondition, Expression: inNamespaces(namespaces)})
	return entry
}

func closedEntryName(index int) string {
	if index == 0 {
		return closedEntryPrefix + podEntrySuffix
	}
	return fmt.Sprintf("%s-%d%s", closedEntryPrefix, index, podEntrySuffix)
}

func isClosedEntry(entry admissionv1.MutatingWebhook) bool {
	return strings.HasPrefix(entry.Name, closedEntryPrefix) && strings.HasSuffix(entry.Name, podEntrySuffix)
}

// validatorEntry also covers exempt namespaces, where it warns that a resource has no effect.
func validatorEntry(kind install.Kind, scope install.Scope, target admissionv1.WebhookClientConfig) admissionv1.ValidatingWebhook {
	var only []string
	if len(scope.Namespaces) > 0 {
		only = slices.Concat(scope.Namespaces, scope.Exempt())
	}
	return admissionv1.ValidatingWebhook{
		Name:                    kind.Plural + ".podfitter.dev",
		ClientConfig:            target,
		Rules:                   rules(kind.Group, kind.Version, kind.Plural, admissionv1.Create, admissionv1.Update),
		FailurePolicy:           new(admissionv1.Fail),
		MatchPolicy:             new(admissionv1.Equivalent),
		NamespaceSelector:       selectNamespaces(nil, only),
		ObjectSelector:          &metav1.LabelSelector{},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(timeoutSeconds),
		AdmissionReviewVersions: []string{"v1"},
		MatchConditions:         []admissionv1.MatchCondition{specChanges},
	}
}

func rules(group, version, resource string, operations ...admissionv1.OperationType) []admissionv1.RuleWithOperations {
	return []admissionv1.RuleWithOperations{{
		Operations: operations,
		APIGroups:  []string{group}, APIVersions: []string{version}, Resources: []string{resource},
		Scope: new(admissionv1.NamespacedScope),
	}}
}

func selectNamespaces(except, only []string) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	require := func(operator metav1.LabelSelectorOperator, names []string) {
		if len(names) > 0 {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: names})
		}
	}
	require(metav1.LabelSelectorOpNotIn, except)
	require(metav1.LabelSelectorOpIn, only)
	return selector
}
