package agent

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
)

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

func TestAdmission(t *testing.T) {
	s := inParallel(t)
	var warned warnings
	config := rest.CopyConfig(cluster.Config)
	config.WarningHandler, config.WarningHandlerWithContext = &warned, nil
	user, err := controlplane.NewClient(config)
	require.NoError(t, err)
	try := func(spec string) error { return user.Create(t.Context(), s.manifest("tried", spec), client.DryRunAll) }

	assert.ErrorContains(t, try(standalone), "exactly one of")
	assert.ErrorContains(t, try(standalone+deployment+"policyId: x"), `unknown field "policyId"`)
	assert.ErrorContains(t, try(standalone+"deployment: {podTemplate: {spec: {hostnetwork: true}}}"), `unknown field "deployment.podTemplate.spec.hostnetwork"`)
	require.NoError(t, try(standalone+deployment+"spaceID: team"))
	assert.Equal(t, warnings{"spaceID has no effect without kibanaRef"}, warned)

	sample, err := controlplane.ReadManifest("../../config/samples/agent/fleet.yaml")
	require.NoError(t, err)
	for _, object := range sample {
		object.SetNamespace(s.NS)
		assert.NoError(t, user.Create(t.Context(), object, client.DryRunAll))
	}
	assert.Len(t, warned, 1, "the sample draws no warning")

	const claims = "statefulSet: {volumeClaimTemplates: [{metadata: {name: agent-data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}]}"
	s.apply("logs", standalone+fmt.Sprintf(claims, "1Gi"))
	s.ready("logs")
	change := func(spec string, annotations ...string) error {
		return cluster.Apply(t.Context(), s.NS, s.manifest("logs", spec, annotations...))
	}
	assert.ErrorContains(t, change(standalone+fmt.Sprintf(claims, "2Gi")), "volumeClaimTemplates")
	assert.ErrorContains(t, change("version: 9.4.0\n"+deployment), agentv1.AllowDowngradeAnnotation)
	assert.NoError(t, change("version: 9.4.0\n"+deployment, agentv1.AllowDowngradeAnnotation, "true"))
}

func TestTheChartHasNothingOfTheFeatureWhileItIsOff(t *testing.T) {
	if testing.Short() {
		t.Skip("needs helm")
	}
	t.Parallel()
	render := func(values ...string) (text string) {
		objects, err := controlplane.RenderChart(t.Context(), values...)
		require.NoError(t, err)
		for _, object := range objects {
			text += fmt.Sprintln(object.Object)
		}
		return text
	}
	off, on := render("agent.caSecret=company"), render("features={agent}", "agent.caSecret=company")
	for _, part := range []string{"agents.podfitter.dev", "/validate-agent-k8s-elastic-co-v1alpha1-agent", "subjectaccessreviews", "agents/status", "--agent-ca-dir", "secretName:company"} {
		assert.NotContains(t, off, part)
		assert.Contains(t, on, part)
	}
	assert.NotContains(t, on, "authproxyworkloads")
}
