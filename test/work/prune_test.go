package work

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

func TestWhatLeavesAWorkGoesWithItsDependents(t *testing.T) {
	s := shared(t)
	// By default, deleting a Job leaves its pods.
	job := `{apiVersion: batch/v1, kind: Job, metadata: {name: job, namespace: NS}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}`
	pods := func(count int) {
		s.Eventually(func(c *assert.CollectT) {
			var list corev1.PodList
			require.NoError(c, s.member.Client.List(t.Context(), &list, client.InNamespace(s.NS)))
			assert.Len(c, list.Items, count)
		})
	}
	s.put("w", byDefault, job, configMap("failing", ""), configMap("kept", ""))
	s.awaitApplied("w")
	pods(1)
	// An object whose last apply failed is still ours.
	s.put("w", byDefault, job, configMap("failing", `"not a key": v`), configMap("kept", ""))
	s.awaitReasons("w", placement.Applied, placement.ManifestApplyFailed, placement.Applied)

	s.put("w", byDefault, configMap("kept", ""))
	s.awaitGone(job)
	s.awaitGone(configMap("failing", ""))
	pods(0)
	s.Eventually(func(c *assert.CollectT) { assert.Len(c, s.record(c, "w").Status.AppliedResources, 1) })
	assert.Equal(t, []string{"w"}, s.owners(t, configMap("kept", "")))
}

func TestChangeOfAPIDeletesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		scaler := func(version string) string {
			return fmt.Sprintf(`{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: NS},
				spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}`, version)
		}
		// Two groups serve the same Events, as two once served Ingresses.
		event := `{apiVersion: v1, kind: Event, metadata: {name: a, namespace: NS}, involvedObject: {namespace: NS}}`
		s.put("w", byDefault, scaler("v1"), event)
		s.awaitApplied("w")
		uids := func() []any { return []any{s.live(t, scaler("v1")).GetUID(), s.live(t, event).GetUID()} }
		before := uids()

		s.put("w", byDefault, scaler("v9"), `{apiVersion: later.example.com/v1, kind: Event, metadata: {name: a, namespace: NS}}`)
		s.awaitReasons("w", placement.DecodingErred, placement.DecodingErred)
		s.awaitBlocker("w", "another API group")
		assert.Equal(t, before, uids())

		s.put("w", byDefault, scaler("v2"), `{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: a, namespace: NS}}`)
		s.Eventually(func(c *assert.CollectT) {
			var versions []string
			for _, entry := range s.record(c, "w").Status.AppliedResources {
				versions = append(versions, entry.Group+"/"+entry.Version)
			}
			assert.Equal(c, []string{"autoscaling/v2", "events.k8s.io/v1"}, versions)
		})
		assert.Equal(t, before, uids())
	})
}

func TestManifestWithAFaultyIdentityKeepsItsObject(t *testing.T) {
	s := shared(t)
	s.put("w", byDefault, configMap("homeless", "k: v"), configMap("misspelt", "k: v"), configMap("dropped", ""))
	s.awaitApplied("w")
	s.put("w", byDefault, `{apiVersion: v1, kind: ConfigMap, metadata: {name: homeless}}`, `{apiVersion: Core/v1, kind: ConfigMap, metadata: {name: misspelt, namespace: NS}}`)
	s.awaitGone(configMap("dropped", ""))
	for _, name := range []string{"homeless", "misspelt"} {
		s.awaitBlocker("w", name+": it may be the object of a manifest that is faulty")
		assert.Equal(t, map[string]string{"k": "v"}, s.data(t, name))
	}

	s.put("w", byDefault)
	s.awaitGone(configMap("homeless", ""))
	s.awaitGone(configMap("misspelt", ""))
}

func TestObjectRecordedInARetiredVersionIsPruned(t *testing.T) {
	s := shared(t)
	s.put("crd", byDefault, widgetCRD)
	s.put("w", byDefault, widget("NS", ""))
	s.awaitApplied("w")
	s.put("crd", byDefault, strings.Replace(widgetCRD, "{name: v1, served: true,",
		"{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, {name: v1, served: false,", 1))
	renamed := strings.Replace(widget("NS", ""), "/v1", "/v2", 1)
	s.Eventually(func(c *assert.CollectT) { s.live(c, renamed) })
	s.awaitReasons("w", placement.DecodingErred)
	s.put("w", byDefault)
	s.awaitGone(renamed)
}

func TestNamespaceAndCRDStayWhileTheyHoldWantedObjects(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		instance := widget("NS-x", "")
		s.put("base", byDefault, namespaceManifest, widgetCRD, insideNamespace)
		s.put("tenant", byDefault, instance)
		s.awaitApplied("base")
		s.awaitApplied("tenant")
		uid := s.live(t, instance).GetUID()

		s.put("base", byDefault, insideNamespace)
		s.awaitBlocker("base", "Namespace "+s.NS+"-x: it holds objects that Work "+s.workKey("base").Name)
		s.awaitBlocker("base", "example.com: it holds objects that Work "+s.workKey("tenant").Name)

		// Deleting the Work passes the same guards, and leaves both to the Work that needs them.
		s.deleteWork("base")
		s.awaitWorkGone("base")
		s.awaitGone(insideNamespace)
		for _, manifest := range []string{namespaceManifest, widgetCRD} {
			assert.Nil(t, s.live(t, manifest).GetDeletionTimestamp())
			assert.Equal(t, []string{"tenant"}, s.owners(t, manifest))
		}
		assert.Equal(t, uid, s.live(t, instance).GetUID())

		s.put("tenant", byDefault)
		s.awaitGone(widgetCRD)
		s.awaitGone(namespaceManifest)
	})
}

func TestNamespaceAndCRDOutlastTheGraceOfWhatTheyHold(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=15s")
	s.start()
	instance := widget("NS-x", "")
	s.put("base", byDefault, namespaceManifest, widgetCRD)
	s.put("first", byDefault, instance)
	s.awaitApplied("first")
	uid := s.live(t, instance).GetUID()
	s.put("base", byDefault)
	s.awaitBlocker("base", "-x: it holds objects")
	s.awaitBlocker("base", "example.com: it holds objects")

	// Their own grace is over, and for a moment no Work lists anything in them.
	s.put("first", byDefault)
	s.Eventually(func(c *assert.CollectT) {
		assert.Nil(c, meta.FindStatusCondition(s.work(c, "base").Status.Conditions, placement.ConditionPruned))
	})
	s.put("second", byDefault, instance)
	s.awaitApplied("second")
	assert.Equal(t, uid, s.live(t, instance).GetUID())

	s.put("second", byDefault)
	s.awaitGone(widgetCRD)
	s.awaitGone(namespaceManifest)
}

func TestOnlyWhatIsRecordedAndOwnedIsPruned(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		never := placement.ApplyStrategy{WhenToTakeOver: placement.TakeOverNever}
		s.create(configMap("foreign", ""))
		s.put("w", never, configMap("original", ""), configMap("disowned", ""), configMap("foreign", ""))
		s.awaitReasons("w", placement.Applied, placement.Applied, placement.NotTakenOver)
		// An operator that copies all of an object's metadata, owners included.
		copied := s.live(t, configMap("original", ""))
		copied.SetName("copy")
		copied.SetResourceVersion("")
		require.NoError(t, s.member.Client.Create(t.Context(), copied))
		s.edit(configMap("disowned", ""), `{metadata: {ownerReferences: null}}`)

		s.put("w", never)
		s.Eventually(func(c *assert.CollectT) { assert.Empty(c, s.record(c, "w").Status.AppliedResources) })
		s.awaitGone(configMap("original", ""))
		for _, name := range []string{"copy", "disowned", "foreign"} {
			assert.Nil(t, s.live(t, configMap(name, "")).GetDeletionTimestamp())
		}
	})
}

func TestQuickEditsLeakNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		for i := range 12 {
			s.put("w", byDefault, configMap(fmt.Sprint("c", i), ""))
			time.Sleep(time.Duration(i) * 5 * time.Millisecond)
		}
		s.Eventually(func(c *assert.CollectT) {
			var list corev1.ConfigMapList
			require.NoError(c, s.member.Client.List(t.Context(), &list, client.InNamespace(s.NS)))
			require.Len(c, list.Items, 1)
			assert.Equal(c, "c11", list.Items[0].Name)
		})
	})
}

func TestObjectMovesBetweenWorksWithinTheGrace(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=1h")
	s.start()
	never := placement.ApplyStrategy{WhenToTakeOver: placement.TakeOverNever}
	s.put("first", never, configMap("a", "first: v"))
	s.awaitApplied("first")
	uid := s.live(t, configMap("a", "")).GetUID()

	s.put("first", never)
	s.awaitApplied("first")
	s.put("second", never, configMap("a", "second: v"))
	s.awaitApplied("second")

	// The third Work waits for the object, and gets it when the second is deleted.
	s.put("third", byDefault, configMap("a", "third: v"))
	s.awaitReasons("third", placement.FailedToTakeOver)
	s.deleteWork("second")
	s.awaitApplied("third")
	assert.Equal(t, uid, s.live(t, configMap("a", "")).GetUID())
	assert.Equal(t, []string{"third"}, s.owners(t, configMap("a", "")))
	assert.Equal(t, map[string]string{"third": "v"}, s.data(t, "a"))
}

func TestMovingManyObjectsReadsTheirFormerWorkOnce(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	var reads atomic.Int32
	interpose(t, s.hubKubeconfig, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodGet && path.Base(r.URL.Path) == s.workKey("first").Name {
			reads.Add(1)
		}
		forward.ServeHTTP(w, r)
	})
	s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=1h")
	s.start()
	var manifests []string
	for i := range 20 {
		manifests = append(manifests, configMap(fmt.Sprint("c", i), ""))
	}
	s.put("first", byDefault, manifests...)
	s.awaitApplied("first")
	s.put("first", byDefault)
	s.awaitApplied("first")

	reads.Store(0)
	s.put("second", byDefault, manifests...)
	s.awaitApplied("second")
	assert.EqualValues(t, 1, reads.Load())
}

func TestBlockedDeletionHoldsTheWorkAndNamesTheBlocker(t *testing.T) {
	bothWays(t, func(t *testing.T, s *scene) {
		guarded, held := configMap("guarded", ""), `{apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: NS, finalizers: [example.com/hold]}}`
		s.put("w", byDefault, guarded, held)
		s.awaitApplied("w")
		s.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NS}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [guarded], operations: [DELETE]}]},
			validations: [{expression: "request.namespace != 'NS'", message: this one is precious}]}}`)
		binding := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NS}, spec: {policyName: NS, validationActions: [Deny]}}`
		s.create(binding)
		s.Eventually(func(c *assert.CollectT) {
			assert.ErrorContains(c, s.member.Client.Delete(t.Context(), s.object(guarded), client.DryRunAll), "precious")
		})

		s.deleteWork("w")
		s.awaitBlocker("w", "this one is precious")
		s.awaitBlocker("w", "waits for the finalizers example.com/hold")
		assert.Equal(t, []string{placement.Finalizer}, s.work(t, "w").Finalizers)

		s.delete(binding)
		s.edit(held, `{metadata: {finalizers: null}}`)
		s.awaitWorkGone("w")
		s.awaitGone(guarded)
	})
}

func TestWhatTheClusterOrTheApplierRestsOnIsReleased(t *testing.T) {
	needControlPlanes(t)
	s := private(t, upstream.ControlPlane, upstream.ControlPlane)
	s.start()
	manifests := []string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}`,
		fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, s.hubNamespace),
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: appliedworks.placement.kubernetes-fleet.io}}`,
	}
	s.put("w", byDefault, manifests...)
	s.awaitApplied("w")
	s.deleteWork("w")
	s.awaitWorkGone("w")
	for _, manifest := range manifests {
		assert.Nil(t, s.live(t, manifest).GetDeletionTimestamp())
		assert.Empty(t, s.owners(t, manifest))
	}
}
