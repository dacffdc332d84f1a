package work

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	namespaceManifest = `{apiVersion: v1, kind: Namespace, metadata: {name: NS-x}}`
	insideNamespace   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: NS-x}}`
	widgetCRD         = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
		spec: {group: NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
		{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

func widget(namespace, spec string) string {
	return fmt.Sprintf(`{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w, namespace: %s}, spec: {%s}}`, namespace, spec)
}

func TestWorkIsPlacedRecordedAndReported(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		app := deployment("app", "replicas: 2,")
		s.putSpec("w", placement.WorkSpec{ReportBackStrategy: placement.ReportBackStrategy{Type: placement.Mirror}}, app, configMap("a", "k: v"))
		work := s.await("w", placement.ConditionAvailable, placement.AllManifestsAvailable)

		live, record := s.live(t, app), s.record(t, "w")
		id := placement.Identifier{Group: "apps", Version: "v1", Kind: "Deployment", Resource: "deployments", Namespace: s.NS, Name: "app"}
		assert.Equal(t, []string{placement.Finalizer}, work.Finalizers)
		assert.Equal(t, id, work.Status.ManifestConditions[0].Identifier)
		assert.Equal(t, live.GetGeneration(), work.Status.ManifestConditions[0].Conditions[0].ObservedGeneration)
		assert.Contains(t, string(work.Status.ManifestConditions[0].BackReportedStatus.ObservedStatus.Raw), `"availableReplicas":2`)
		assert.Nil(t, work.Status.ManifestConditions[1].BackReportedStatus)
		assert.Equal(t, placement.AppliedResource{Identifier: id, UID: live.GetUID()}, record.Status.AppliedResources[0])
		assert.Equal(t, []metav1.OwnerReference{{
			APIVersion: "placement.kubernetes-fleet.io/v1beta1", Kind: "AppliedWork", Name: record.Name, UID: record.UID, BlockOwnerDeletion: new(true),
		}}, live.GetOwnerReferences())
		assert.Len(t, live.GetAnnotations()[placement.SpecHashAnnotation], 64)

		balancer := `{apiVersion: v1, kind: Service, metadata: {name: lb, namespace: NS}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`
		s.put("w", byDefault, app, balancer)
		work = s.await("w", placement.ConditionAvailable, placement.SomeManifestsAreNotAvailable)
		assert.Nil(t, work.Status.ManifestConditions[0].BackReportedStatus)

		s.deleteWork("w")
		s.awaitWorkGone("w")
		for _, manifest := range []string{app, balancer, configMap("a", ""), `{apiVersion: placement.kubernetes-fleet.io/v1beta1, kind: AppliedWork, metadata: {name: NS-w}}`} {
			assert.ErrorContains(t, s.member.Client.Delete(t.Context(), s.object(manifest)), "not found")
		}
	})
}

func TestNamespaceCRDAndInstanceApplyInOneGo(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		since := time.Now()
		s.put("w", byDefault, widget("NS-x", "a: 1, b: 2"), widgetCRD, namespaceManifest)
		s.Eventually(func(c *assert.CollectT) { assert.NotEmpty(c, s.work(c, "w").Status.Conditions) })
		assert.True(t, meta.IsStatusConditionTrue(s.work(t, "w").Status.Conditions, placement.ConditionApplied), "the first report")
		s.await("w", placement.ConditionAvailable, placement.WorkNotTrackable)
		calls, err := s.member.APICalls(since)
		require.NoError(t, err)
		assert.Len(t, calls.In(s.NS+"-x").To("widgets").Writes(), 1)

		// A custom kind takes a JSON merge patch.
		s.edit(widget("NS-x", ""), `{spec: {theirs: 3}}`)
		s.put("w", byDefault, widget("NS-x", "a: 4"), widgetCRD, namespaceManifest)
		s.awaitApplied("w")
		assert.Equal(t, map[string]any{"a": int64(4), "theirs": int64(3)}, s.live(t, widget("NS-x", "")).Object["spec"])
	})
}

func TestBadManifestsBlockNothingElse(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		s.put("w", placement.ApplyStrategy{ServerSideApplyConfig: placement.ServerSideApplyConfig{Force: true}},
			`{apiVersion: nowhere.example.com/v1, kind: Nothing, metadata: {name: a}}`,
			`{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-, namespace: NS}}`,
			`{apiVersion: v1, kind: ConfigMap}`,
			configMap("good", "k: first"),
			configMap("good", "k: second"),
			configMap("Not Valid?x=1#", ""),
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: homeless}}`,
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: typo, namespace: NS}, dta: {k: v}}`,
		)
		reports := s.awaitReasons("w", placement.DecodingErred, placement.FoundGenerateName, placement.DecodingErred,
			placement.Applied, placement.Duplicated, placement.ManifestApplyFailed, placement.ManifestApplyFailed, placement.Applied)
		assert.Contains(t, reports[0].Conditions[0].Message, "kind Nothing of nowhere.example.com/v1 is not served")
		assert.Contains(t, reports[5].Conditions[0].Message, `"Not Valid?x=1#"`)
		assert.Contains(t, reports[7].Conditions[0].Message, `unknown field "dta"`)
		assert.Equal(t, map[string]string{"k": "first"}, s.data(t, "good"))
		work := s.await("w", placement.ConditionApplied, placement.SomeManifestsAreNotApplied)
		assert.Contains(t, work.Status.Conditions[0].Message, "No effect with this applyStrategy.type: serverSideApplyConfig.force")
		assert.Nil(t, meta.FindStatusCondition(work.Status.Conditions, placement.ConditionAvailable))

		s.deleteWork("w")
		s.awaitWorkGone("w")
	})
}

func TestMalformedEditIsReportedAndHarmsNothing(t *testing.T) {
	s := shared(t)
	app := deployment("app", "paused: true,")
	s.put("w", byDefault, app)
	s.awaitApplied("w")
	for _, containers := range []string{"[null]", "[{name: [a]}]", "{}"} {
		s.put("w", byDefault, strings.Replace(app, "[{name: app, image: app}]", containers, 1))
		assert.Contains(t, s.awaitReasons("w", placement.ManifestApplyFailed)[0].Conditions[0].Message, "ontainers", containers)
	}

	s.put("w", byDefault, slices.Repeat([]string{`{apiVersion: v1, kind: A}`}, 5001)...)
	assert.Contains(t, s.await("w", placement.ConditionApplied, placement.SomeManifestsAreNotApplied).Status.Conditions[0].Message, "may have 5000 manifests")
	time.Sleep(pastGrace)
	assert.EqualValues(t, 1, s.live(t, app).GetGeneration())
}

func TestReplicasOfAnAutoscalerAreLeftAlone(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		replicas := func(name string) int64 {
			count, _, _ := unstructured.NestedInt64(s.live(t, deployment(name, "")).Object, "spec", "replicas")
			return count
		}
		for name, strategy := range map[string]placement.ApplyStrategy{"client": byDefault, "server": serverSide} {
			s.put(name, strategy, deployment(name, "paused: true,"))
			s.awaitApplied(name)
			s.edit(deployment(name, ""), `{spec: {replicas: 3}}`)
			s.put(name, strategy, deployment(name, "paused: true, minReadySeconds: 1,"))
			s.awaitApplied(name)
			assert.EqualValues(t, 3, replicas(name), name)
		}

		s.put("server", serverSide, deployment("server", "paused: true, replicas: 1,"))
		assert.Contains(t, s.awaitReasons("server", placement.ManifestApplyFailed)[0].Conditions[0].Message, `conflict with "someone"`)
		assert.EqualValues(t, 3, replicas("server"))
		forced := placement.ApplyStrategy{Type: placement.ServerSideApply, ServerSideApplyConfig: placement.ServerSideApplyConfig{Force: true}}
		s.put("server", forced, deployment("server", "paused: true, replicas: 1,"))
		s.awaitApplied("server")
		assert.EqualValues(t, 1, replicas("server"))
	})
}

func TestRemovedFieldsGoWhenTheWayOfApplyingChanges(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		s.put("w", byDefault, configMap("a", "k0: v"))
		s.awaitApplied("w")
		s.edit(configMap("a", ""), `{data: {theirs: v}}`)
		// A manifest too large for the annotation is applied server-side.
		large := strings.Repeat("x", 270_000)
		for i, step := range []struct {
			strategy placement.ApplyStrategy
			value    string
		}{{serverSide, "v"}, {byDefault, "v"}, {byDefault, "v"}, {byDefault, large}, {byDefault, "v"}} {
			key := fmt.Sprint("k", i+1)
			s.put("w", step.strategy, configMap("a", key+": "+step.value))
			s.awaitApplied("w")
			require.Equal(t, map[string]string{key: step.value, "theirs": "v"}, s.data(t, "a"), "step %d", i)
			require.Equal(t, []string{"w"}, s.owners(t, configMap("a", "")))
		}
	})
}

func TestFinishedJobRunsAgainUnlessItOptsOut(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		job := func(name, annotations string) string {
			return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: NS, annotations: {%s}},
				spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}`, name, annotations)
		}
		again, once := job("again", ""), job("once", `podfitter.dev/recreate: "false"`)
		s.put("w", byDefault, again, once)
		s.await("w", placement.ConditionAvailable, placement.WorkNotTrackable)
		first := s.live(t, again).GetUID()
		s.delete(once)
		s.delete(again)
		s.Eventually(func(c *assert.CollectT) {
			assert.NotEqual(c, first, s.live(c, again).GetUID())
			assert.Contains(c, s.work(c, "w").Status.ManifestConditions[1].Conditions[0].Message, "not recreated")
		})
		s.await("w", placement.ConditionAvailable, placement.WorkNotTrackable)
		s.awaitGone(once)
	})
}

func TestPlacementResumesWhenATerminatingNamespaceGoes(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		held := `{apiVersion: v1, kind: Namespace, metadata: {name: NS-x, finalizers: [example.com/hold]}}`
		s.create(held)
		s.delete(held)
		s.Eventually(func(c *assert.CollectT) {
			assert.Error(c, s.member.Client.Create(t.Context(), s.object(insideNamespace), client.DryRunAll))
		})
		s.put("space", byDefault, namespaceManifest)
		s.put("content", byDefault, insideNamespace)
		assert.Contains(t, s.awaitReasons("space", placement.ManifestApplyFailed)[0].Conditions[0].Message, "being deleted")
		assert.Contains(t, s.awaitReasons("content", placement.ManifestApplyFailed)[0].Conditions[0].Message, "being terminated")

		s.edit(held, `{metadata: {finalizers: null}}`)
		s.awaitApplied("space")
		s.awaitApplied("content")
		assert.Nil(t, s.live(t, insideNamespace).GetDeletionTimestamp())
	})
}

func TestSecretValuesStayInTheSecret(t *testing.T) {
	s := shared(t)
	secret := func(name, rest string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: NS}, %s}`, name, rest)
	}
	held := placement.ApplyStrategy{WhenToApply: placement.ApplyIfNotDrifted}
	s.put("w", held, secret("a", "stringData: {kept: hunter-one, dropped: hunter-two}"), secret("b", "data: {k: hunter-three!}"), secret("c", "stringData: {k: hunter-four}"))
	s.awaitReasons("w", placement.Applied, placement.DecodingErred, placement.Applied)
	s.edit(secret("c", ""), `{stringData: {k: hunter-five}}`)
	s.put("w", held, secret("a", "stringData: {kept: hunter-one}"), secret("b", "immutable: hunter-six, stringData: {k: hunter-six}"), secret("c", "stringData: {k: hunter-four}"))
	reports := s.awaitReasons("w", placement.Applied, placement.ManifestApplyFailed, placement.FoundDrifts)

	const hidden = "(redacted for security reasons)"
	assert.Equal(t, []placement.Difference{{Path: "/data/k", ValueInHub: hidden, ValueInMember: hidden}}, reports[2].DriftDetails.ObservedDrifts)
	live := s.live(t, secret("a", ""))
	assert.Equal(t, map[string]any{"kept": base64.StdEncoding.EncodeToString([]byte("hunter-one"))}, live.Object["data"])
	visible, err := yaml.Marshal([]any{s.work(t, "w").Status, live.GetAnnotations(), s.record(t, "w")})
	require.NoError(t, err)
	for _, form := range []string{"hunter", base64.StdEncoding.EncodeToString([]byte("hunter"))} {
		assert.NotContains(t, string(visible), form)
		assert.NotContains(t, s.manager.Logs(), form)
	}
}

func TestSettledWorksCostNoWritesEvenAcrossARestart(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, own.ControlPlane)
	s.start()
	s.create(configMap("compared", "k: theirs"))
	service := `{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: NS}, spec: {ports: [{port: 80}]}}`
	for name, strategy := range map[string]placement.ApplyStrategy{"client": byDefault, "server": serverSide} {
		s.putSpec(name, placement.WorkSpec{ApplyStrategy: strategy, ReportBackStrategy: placement.ReportBackStrategy{Type: placement.Mirror}},
			configMap(name, "k: v"), fmt.Sprintf(service, name), fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: NS}, stringData: {k: v}}`, name))
		s.await(name, placement.ConditionAvailable, placement.AllManifestsAvailable)
	}
	s.put("diff", placement.ApplyStrategy{Type: placement.ReportDiff, ComparisonOption: placement.FullComparison}, configMap("compared", "k: ours"))
	s.awaitReasons("diff", placement.FoundDiff)

	// The audit log is written after the response.
	time.Sleep(500 * time.Millisecond)
	since := time.Now()
	calls := func(t require.TestingT) controlplane.APICalls {
		onMember, err := s.member.APICalls(since)
		require.NoError(t, err)
		onHub, err := s.hub.APICalls(since)
		require.NoError(t, err)
		return append(onHub.In(s.hubNamespace), onMember.Where(func(call controlplane.APICall) bool {
			return call.Namespace == s.NS || strings.HasPrefix(call.Name, s.NS)
		})...)
	}
	time.Sleep(pastGrace)
	assert.Empty(t, calls(t).Writes())
	assert.Empty(t, calls(t).In(s.NS), "placed objects are not even read")

	require.NoError(t, s.manager.Restart(t.Context()))
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(calls(c).In(s.NS)), 7) }, patience, time.Second)
	time.Sleep(time.Second)
	assert.Empty(t, calls(t).Writes())
}
