package authproxy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/fixture"
)

func TestNotUpToDateUntilTheNamespaceIsClosed(t *testing.T) {
	resource := fixture.Proxy("shop", "db", "Deployment", "web")
	for closed, want := range map[bool]string{false: podfitterv1.ReasonRegistrationPending, true: podfitterv1.ReasonNoWorkloadsFound} {
		condition := statusFor(&sidecar.Plan{Resource: resource}, nil, circumstances{served: true, closed: closed}).Conditions[0]
		assert.Equal(t, want, condition.Reason)
		assert.Equal(t, closed, condition.Status == metav1.ConditionTrue)
	}
}

func TestStatusOfAHugeSelectionFitsAndIsStable(t *testing.T) {
	resource := fixture.Proxy(strings.Repeat("n", 63), "db", "Deployment", "web")
	var findings []*finding
	for i := range 10000 {
		findings = append(findings, &finding{
			APIVersion: "apps/v1", Kind: "Deployment", Name: fmt.Sprintf("%0253d", i),
			pods: 1, stale: i / 5000, verdict: rollout.Verdict{Reason: rollout.RolloutFailed, Message: strings.Repeat("é", 5000)},
		})
	}
	plan, given := &sidecar.Plan{Resource: resource}, circumstances{served: true, closed: true}
	*resource.ProxyStatus() = statusFor(plan, findings, given)

	encoded, err := json.Marshal(resource)
	require.NoError(t, err)
	assert.Less(t, len(encoded), 1<<20)
	assert.Contains(t, resource.Status.Conditions[0].Message, "5000 of 10000 workloads not up to date")
	assert.Equal(t, metav1.ConditionFalse, resource.Status.Workloads[maxListed-1].Conditions[0].Status)
	assert.Equal(t, *resource.ProxyStatus(), statusFor(plan, findings, given))
}
