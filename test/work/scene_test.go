package work

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	patience = 90 * time.Second
	// pastGrace is long enough for a prune to have happened, if one were going to.
	pastGrace = 2500 * time.Millisecond
)

// scene is a test's namespace on the member. In manifests, NS stands for its name. Work names are prefixed with it.
type scene struct {
	*link
	// Scene is on the member.
	controlplane.Scene
}

func newScene(tb testing.TB, l *link) *scene {
	tb.Helper()
	s := &scene{l, l.member.NewScene(tb)}
	tb.Cleanup(func() {
		if !tb.Failed() {
			return
		}
		for line := range strings.Lines(l.manager.Logs()) {
			if strings.Contains(line, s.NS) || l != toOwn && l != toUpstream {
				tb.Log(strings.TrimSpace(line))
			}
		}
	})
	return s
}

func (s *scene) start() { require.NoError(s.T, s.manager.Start(s.T.Context())) }

func configMap(name, data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %q, namespace: NS}, data: {%s}}`, name, data)
}

func deployment(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: NS}, spec: {%s
		selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app}]}}}}`, name, spec)
}

func (s *scene) object(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(s.T, yaml.Unmarshal([]byte(strings.NewReplacer("NS", s.NS, "\t", " ").Replace(manifest)), object))
	return object
}

func (s *scene) workKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.hubNamespace, Name: s.NS + "-" + name}
}

func (s *scene) workStub(name string) *placement.Work {
	return &placement.Work{Namespace: s.hubNamespace, Name: s.workKey(name).Name}
}

// put creates or changes a Work.
func (s *scene) put(name string, strategy placement.ApplyStrategy, manifests ...string) {
	s.T.Helper()
	s.putSpec(name, placement.WorkSpec{ApplyStrategy: strategy}, manifests...)
}

func (s *scene) workload(manifests []string) (workload placement.Workload) {
	s.T.Helper()
	for _, manifest := range manifests {
		raw, err := s.object(manifest).MarshalJSON()
		require.NoError(s.T, err)
		workload.Manifests = append(workload.Manifests, placement.Manifest{Raw: raw})
	}
	return workload
}

func (s *scene) putSpec(name string, spec placement.WorkSpec, manifests ...string) {
	s.T.Helper()
	spec.Workload.Manifests = append(spec.Workload.Manifests, s.workload(manifests).Manifests...)
	encoded, err := json.Marshal(spec)
	require.NoError(s.T, err)
	work := s.workStub(name)
	err = s.hub.Client.Patch(s.T.Context(), work, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/spec","value":%s}]`, encoded)))
	if apierrors.IsNotFound(err) {
		work.Spec = spec
		err = s.hub.Client.Create(s.T.Context(), work)
	}
	require.NoError(s.T, err)
}

func (s *scene) deleteWork(name string) {
	s.T.Helper()
	require.NoError(s.T, s.hub.Client.Delete(s.T.Context(), s.workStub(name)))
}

func (s *scene) work(t require.TestingT, name string) *placement.Work {
	var work placement.Work
	require.NoError(t, s.hub.Client.Get(s.T.Context(), s.workKey(name), &work))
	return &work
}

func (s *scene) record(t require.TestingT, name string) *placement.AppliedWork {
	var record placement.AppliedWork
	require.NoError(t, s.member.Client.Get(s.T.Context(), client.ObjectKey{Name: s.workKey(name).Name}, &record))
	return &record
}

// await returns the Work once a condition of its present generation has the reason.
func (s *scene) await(name, kind, reason string) (work *placement.Work) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		work = s.work(c, name)
		condition := meta.FindStatusCondition(work.Status.Conditions, kind)
		require.NotNil(c, condition, "no %s in %v", kind, work.Status.Conditions)
		require.Equal(c, work.Generation, condition.ObservedGeneration)
		require.Equal(c, reason, condition.Reason, condition.Message)
	})
	return work
}

func (s *scene) awaitApplied(name string) {
	s.T.Helper()
	s.await(name, placement.ConditionApplied, placement.AllManifestsApplied)
}

// awaitReasons returns the reports on the manifests once their first conditions have these reasons.
func (s *scene) awaitReasons(name string, want ...string) (reports []placement.ManifestCondition) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		work := s.work(c, name)
		require.NotEmpty(c, work.Status.Conditions)
		require.Equal(c, work.Generation, work.Status.Conditions[0].ObservedGeneration)
		reports = work.Status.ManifestConditions
		var reasons []string
		for _, report := range reports {
			reasons = append(reasons, report.Conditions[0].Reason)
		}
		require.Equal(c, want, reasons, "%+v", reports)
	})
	return reports
}

func (s *scene) awaitBlocker(name, text string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		condition := meta.FindStatusCondition(s.work(c, name).Status.Conditions, placement.ConditionPruned)
		require.NotNil(c, condition)
		require.Contains(c, condition.Message, text)
	})
}

func (s *scene) awaitWorkGone(name string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		var work placement.Work
		err := s.hub.Client.Get(s.T.Context(), s.workKey(name), &work)
		require.True(c, apierrors.IsNotFound(err), "%v %v", err, work.Status.Conditions)
	})
}

// live reads the member's object for a manifest.
func (s *scene) live(t require.TestingT, manifest string) *unstructured.Unstructured {
	object := s.object(manifest)
	require.NoError(t, s.member.Client.Get(s.T.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (s *scene) awaitGone(manifest string) {
	s.T.Helper()
	object := s.object(manifest)
	s.Eventually(func(c *assert.CollectT) {
		err := s.member.Client.Get(s.T.Context(), client.ObjectKeyFromObject(object), object.DeepCopy())
		require.True(c, apierrors.IsNotFound(err), "%s %s: %v", object.GetKind(), object.GetName(), err)
	})
}

func (s *scene) data(t require.TestingT, name string) map[string]string {
	data, _, err := unstructured.NestedStringMap(s.live(t, configMap(name, "")).Object, "data")
	require.NoError(t, err)
	return data
}

func (s *scene) awaitData(name string, want map[string]string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Equal(c, want, s.data(c, name)) })
}

// create, edit and delete act on the member as someone else would.
func (s *scene) create(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	object := s.object(manifest)
	require.NoError(s.T, s.member.Client.Create(s.T.Context(), object, client.FieldOwner("someone")))
	return object
}

func (s *scene) edit(manifest, patch string) {
	s.T.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(s.T, err)
	require.NoError(s.T, s.member.Client.Patch(s.T.Context(), s.object(manifest), client.RawPatch(types.MergePatchType, body), client.FieldOwner("someone")))
}

func (s *scene) delete(manifest string) {
	s.T.Helper()
	require.NoError(s.T, s.member.Client.Delete(s.T.Context(), s.object(manifest), client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (s *scene) owners(t require.TestingT, manifest string) (names []string) {
	for _, owner := range s.live(t, manifest).GetOwnerReferences() {
		names = append(names, strings.TrimPrefix(owner.Name, s.NS+"-"))
	}
	return names
}

var (
	byDefault  = placement.ApplyStrategy{}
	serverSide = placement.ApplyStrategy{Type: placement.ServerSideApply}
	reportDiff = placement.ApplyStrategy{Type: placement.ReportDiff}
)
