package manifest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

func stamped(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object, err := desired(t, text).Stamped(placement.ClientSideApply)
	require.NoError(t, err)
	return object
}

func TestPatchesLeaveOurFieldsAndOtherPeoples(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	theirs := map[string]string{"theirs": "v"}
	live := object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {theirs: v}}, data: {theirs: v}}`)
	for range 200 {
		ours := map[string]string{}
		for range random.IntN(4) {
			ours[fmt.Sprint("k", random.IntN(4))] = fmt.Sprint("v", random.IntN(2))
		}
		text := `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`
		if len(ours) > 0 {
			encoded, err := json.Marshal(ours)
			require.NoError(t, err)
			text = fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: %s}, data: %[1]s}`, encoded)
		}
		patch, err := ThreeWay(stamped(t, text), live, false)
		require.NoError(t, err)
		if patch != nil {
			before, err := live.MarshalJSON()
			require.NoError(t, err)
			after, err := strategicpatch.StrategicMergePatch(before, patch.Body, corev1.ConfigMap{})
			require.NoError(t, err)
			require.NoError(t, live.UnmarshalJSON(after))
		}

		maps.Copy(ours, theirs)
		data, _, _ := unstructured.NestedStringMap(live.Object, "data")
		require.Equal(t, ours, data)
		require.Equal(t, ours, live.GetLabels())
		patch, err = ThreeWay(stamped(t, text), live, false)
		require.NoError(t, err)
		require.Nil(t, patch, "a second apply")
	}
}

func TestPatchIsTiedToTheObjectAndKeepsItsOwners(t *testing.T) {
	live := object(t, `{apiVersion: a/v1, kind: A, metadata: {name: a, uid: u, resourceVersion: "7", ownerReferences: [{name: w}]}}`)
	live.SetAnnotations(map[string]string{placement.LastAppliedAnnotation: `{"metadata":{"ownerReferences":[{"name":"w"}]}}`})
	for locked, version := range map[bool]string{true: "7", false: ""} {
		patch, err := ThreeWay(stamped(t, `{apiVersion: a/v1, kind: A, metadata: {name: a}}`), live, locked)
		require.NoError(t, err)
		var body unstructured.Unstructured
		require.NoError(t, json.Unmarshal(patch.Body, &body.Object))
		assert.Equal(t, types.MergePatchType, patch.Type)
		assert.EqualValues(t, "u", body.GetUID())
		assert.Equal(t, version, body.GetResourceVersion())
		assert.NotContains(t, body.Object["metadata"], "ownerReferences")
	}
}

func TestDiff(t *testing.T) {
	differences, err := Diff(
		object(t, `{apiVersion: a/v1, kind: A, metadata: {name: a, labels: {a/b: x, app.kubernetes.io/name: x}}, spec: {size: 10000000, list: [a, b], gone: {k: v}}}`),
		object(t, `{apiVersion: a/v1, kind: A, metadata: {name: b, uid: u, finalizers: [f]}, spec: {size: 2, list: [a], new: true}, status: {a: b}}`))
	require.NoError(t, err)
	assert.ElementsMatch(t, []placement.Difference{
		{Path: "/metadata/labels/a~1b", ValueInHub: "x"},
		{Path: "/spec/size", ValueInHub: "10000000", ValueInMember: "2"},
		{Path: "/spec/list/1", ValueInHub: "b"},
		{Path: "/spec/gone", ValueInHub: "map[k:v]"},
		{Path: "/spec/new", ValueInMember: "true"},
	}, differences)

	many := object(t, `{apiVersion: a/v1, kind: A}`)
	for i := range 2 * maxDifferences {
		many.Object[fmt.Sprint(i)] = strings.Repeat("é", maxValueBytes)
	}
	differences, err = Diff(many, object(t, `{apiVersion: a/v1, kind: A}`))
	require.NoError(t, err)
	assert.Len(t, differences, maxDifferences)
	assert.Equal(t, strings.Repeat("é", 510)+"...", differences[0].ValueInHub)
}

func TestSecretValuesAreHidden(t *testing.T) {
	d := desired(t, `{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: hunter, longer: hunter-two}}`)
	differences, err := Diff(d.Object, object(t, `{apiVersion: v1, kind: Secret, metadata: {annotations: {copy: hunter}}}`))
	require.NoError(t, err)
	assert.ElementsMatch(t, []placement.Difference{{Path: "/data", ValueInHub: Redacted}, {Path: "/metadata/annotations/copy", ValueInMember: Redacted}}, differences)
	assert.Equal(t, "denied: "+Redacted+" "+Redacted, d.Explain(errors.New("denied: hunter-two aHVudGVy")))

	d = desired(t, `{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: "two\nlines"}}`)
	assert.Equal(t, `denied: "`+Redacted+`"`, d.Explain(fmt.Errorf("denied: %q", "two\nlines")))

	misspelt := stamped(t, `{apiVersion: v1, kind: Secret, metadata: {name: a}, type: Opaque, stringData: {k: hunter}, stringdata: {k: hunter}}`)
	base := lastApplied(misspelt)
	delete(base, "metadata")
	assert.Equal(t, map[string]any{"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "data": map[string]any{"k": ""}}, base)
}

func TestAvailability(t *testing.T) {
	const (
		yes, no, unknown = placement.Available, placement.ManifestNotAvailableYet, placement.NotTrackable
		apps             = `apiVersion: apps/v1, metadata: {generation: 2}, `
		budget           = `apiVersion: policy/v1, kind: PodDisruptionBudget, `
		crd              = `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, `
	)
	for _, c := range []struct{ want, text string }{
		{yes, apps + `kind: Deployment, status: {observedGeneration: 2, availableReplicas: 1, updatedReplicas: 1}`},
		{no, apps + `kind: Deployment, status: {observedGeneration: 1, availableReplicas: 1, updatedReplicas: 1}`},
		{no, apps + `kind: Deployment, status: {observedGeneration: 2, availableReplicas: 1, updatedReplicas: 1, unavailableReplicas: 1}`},
		{placement.AvailabilityFailed, apps + `kind: Deployment, status: {availableReplicas: many}`},
		{yes, apps + `kind: StatefulSet, status: {observedGeneration: 2, availableReplicas: 1, currentRevision: a, updateRevision: a}`},
		{no, apps + `kind: StatefulSet, status: {observedGeneration: 2, availableReplicas: 1, currentRevision: a, updateRevision: b}`},
		{yes, apps + `kind: DaemonSet, status: {observedGeneration: 2, desiredNumberScheduled: 1, numberAvailable: 1}`},
		{no, apps + `kind: DaemonSet, status: {observedGeneration: 2, currentNumberScheduled: 1}`},
		{yes, `apiVersion: v1, kind: Service, spec: {clusterIP: None}`},
		{no, `apiVersion: v1, kind: Service, spec: {type: LoadBalancer, clusterIP: 10.0.0.1}`},
		{yes, `apiVersion: v1, kind: Service, spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a}]}}`},
		{unknown, `apiVersion: v1, kind: Service, spec: {type: ExternalName}`},
		{yes, budget + `status: {conditions: [{type: DisruptionAllowed, status: "False"}]}`},
		{no, budget + `status: {disruptionsAllowed: 1, conditions: [{type: DisruptionAllowed, status: "False"}]}`},
		{yes, crd + `status: {conditions: [{type: Established, status: "True"}, {type: NamesAccepted, status: "True"}]}`},
		{no, crd + `status: {conditions: null}`},
		{yes, `apiVersion: storage.k8s.io/v1, kind: StorageClass`},
		{unknown, `apiVersion: batch/v1, kind: Job`},
		{unknown, `apiVersion: serving.knative.dev/v1, kind: Service`},
	} {
		assert.Equal(t, c.want, AvailabilityOf(object(t, "{"+c.text+"}")).Reason, c.text)
	}
}
