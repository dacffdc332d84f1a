package registration

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
)

// Agents is the Kind of the agent feature. Their pods run well without a stamp.
var Agents = Kind{
	GroupVersionKind: metav1.GroupVersionKind(agentv1.GroupVersion.WithKind(agentv1.Kind)),
	Resource:         "agents",
	ValidatorPath:    install.AgentValidatorPath,
	LeavesOpen:       true,
}

// closingKinds are those whose resources close their namespace.
func (o Options) closingKinds() []Kind {
	return slices.DeleteFunc(slices.Clone(o.Kinds), func(kind Kind) bool { return kind.LeavesOpen })
}
