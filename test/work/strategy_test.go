package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

func TestDriftIsRepaired(t *testing.T) {
	s := shared(t)
	s.put("w", byDefault, configMap("a", "k: v"))
	s.awaitApplied("w")
	s.edit(configMap("a", ""), `{data: {k: changed, theirs: kept}}`)
	s.awaitData("a", map[string]string{"k": "v", "theirs": "kept"})
	s.delete(configMap("a", ""))
	s.awaitData("a", map[string]string{"k": "v"})
	s.edit(configMap("a", ""), `{metadata: {ownerReferences: null, labels: null, annotations: null}}`)
	s.Eventually(func(c *assert.CollectT) { assert.Equal(c, []string{"w"}, s.owners(c, configMap("a", ""))) })
}

func TestFightOverAnObjectIsSlowedDown(t *testing.T) {
	s := shared(t)
	s.put("w", byDefault, configMap("a", "k: v"))
	s.awaitApplied("w")
	repairs, started := 0, time.Now()
	for time.Since(started) < 3*time.Second {
		if s.data(t, "a")["k"] == "v" {
			repairs++
			s.edit(configMap("a", ""), `{data: {k: theirs}}`)
		}
		time.Sleep(20 * time.Millisecond)
	}
	assert.LessOrEqual(t, repairs, 12+int(time.Since(started)/(5*time.Second)))
	s.awaitData("a", map[string]string{"k": "v"})
}

func TestDriftIsHeldUntilTheManifestChanges(t *testing.T) {
	s := shared(t)
	held := placement.ApplyStrategy{WhenToApply: placement.ApplyIfNotDrifted}
	s.put("w", held, configMap("a", "k: v"))
	s.awaitApplied("w")
	s.edit(configMap("a", ""), `{data: {k: changed, theirs: ignored}}`)
	first := s.awaitReasons("w", placement.FoundDrifts)[0].DriftDetails
	assert.Equal(t, []placement.Difference{{Path: "/data/k", ValueInHub: "v", ValueInMember: "changed"}}, first.ObservedDrifts)

	time.Sleep(time.Second) // times are kept to the second
	s.edit(configMap("a", ""), `{data: {k: null}}`)
	s.Eventually(func(c *assert.CollectT) {
		details := s.work(c, "w").Status.ManifestConditions[0].DriftDetails
		assert.Equal(c, []placement.Difference{{Path: "/data/k", ValueInHub: "v"}}, details.ObservedDrifts)
		assert.Equal(c, first.FirstDriftedObservedTime, details.FirstDriftedObservedTime)
		assert.True(c, details.ObservationTime.After(first.ObservationTime.Time))
	})

	s.put("w", held, configMap("a", "k: new"))
	assert.Nil(t, s.awaitReasons("w", placement.Applied)[0].DriftDetails)
	assert.Equal(t, "new", s.data(t, "a")["k"])

	// What the manifest leaves out is reported after a full comparison, and fails nothing.
	s.put("w", placement.ApplyStrategy{ComparisonOption: placement.FullComparison}, configMap("a", "k: new"))
	assert.Equal(t, []placement.Difference{{Path: "/data/theirs", ValueInMember: "ignored"}}, s.awaitReasons("w", placement.Applied)[0].DriftDetails.ObservedDrifts)
}

func TestTakeoverFollowsThePolicy(t *testing.T) {
	s := shared(t)
	same, different := configMap("same", "k: v"), configMap("different", "k: v")
	s.create(same)
	s.create(configMap("different", "k: theirs"))

	s.put("w", placement.ApplyStrategy{WhenToTakeOver: placement.TakeOverNever}, same, different, configMap("new", ""))
	s.awaitReasons("w", placement.NotTakenOver, placement.NotTakenOver, placement.Applied)
	assert.Empty(t, s.owners(t, same))

	s.put("w", placement.ApplyStrategy{WhenToTakeOver: placement.TakeOverIfNoDiff}, same, different)
	reports := s.awaitReasons("w", placement.Applied, placement.FailedToTakeOver)
	assert.Equal(t, []placement.Difference{{Path: "/data/k", ValueInHub: "v", ValueInMember: "theirs"}}, reports[1].DiffDetails.ObservedDiffs)
	assert.Empty(t, s.owners(t, different))
	s.edit(different, `{data: {k: v}}`)
	s.awaitApplied("w")

	s.create(configMap("third", "k: theirs"))
	s.put("w", byDefault, configMap("third", "k: v"))
	s.awaitApplied("w")
	assert.Equal(t, "v", s.data(t, "third")["k"])
}

func TestCoOwnedObjectIsSharedOnlyIfAllowedAndNeverDeleted(t *testing.T) {
	s := shared(t)
	parent := s.create(configMap("parent", ""))
	s.create(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: child, namespace: NS,
		ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: %q}]}}`, parent.GetUID()))
	child, sharing := configMap("child", "k: v"), placement.ApplyStrategy{AllowCoOwnership: true}

	s.put("w", byDefault, child)
	assert.Contains(t, s.awaitReasons("w", placement.FailedToTakeOver)[0].Conditions[0].Message, "owned by ConfigMap parent")
	s.put("w", sharing, child)
	s.awaitApplied("w")
	assert.Equal(t, []string{"parent", "w"}, s.owners(t, child))

	s.put("rival", sharing, child)
	assert.Contains(t, s.awaitReasons("rival", placement.FailedToTakeOver)[0].Conditions[0].Message, "belongs to Work "+s.workKey("w").Name)

	// A Work that refuses co-owned objects is no heir to wait for.
	s.put("rival", byDefault, child)
	for _, name := range []string{"w", "rival"} {
		s.deleteWork(name)
		s.awaitWorkGone(name)
	}
	assert.Equal(t, []string{"parent"}, s.owners(t, child))
}

func TestReportDiffChangesAndRemovesNothing(t *testing.T) {
	s := shared(t)
	s.put("w", byDefault, configMap("placed", ""))
	s.awaitApplied("w")
	s.create(configMap("same", "k: v, theirs: x"))
	s.create(configMap("different", "k: theirs"))
	s.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, namespace: NS}, immutable: true, data: {k: theirs}}`)
	manifests := []string{configMap("same", "k: v"), configMap("different", "k: v"), configMap("missing", "")}

	s.put("w", placement.ApplyStrategy{Type: placement.ReportDiff, WhenToTakeOver: placement.TakeOverNever}, manifests...)
	reports := s.awaitReasons("w", placement.NoDiffFound, placement.FoundDiff, placement.FoundDiff)
	assert.Equal(t, []placement.Difference{{Path: "/", ValueInHub: "(the whole object)"}}, reports[2].DiffDetails.ObservedDiffs)
	assert.Nil(t, reports[2].DiffDetails.ObservedInMemberClusterGeneration)
	assert.Len(t, s.await("w", placement.ConditionDiffReported, placement.AllManifestsDiffReported).Status.Conditions, 1)
	assert.Empty(t, s.owners(t, manifests[0]))
	s.create(configMap("missing", ""))
	s.awaitReasons("w", placement.NoDiffFound, placement.FoundDiff, placement.NoDiffFound)

	s.put("w", reportDiff, manifests[1], configMap("frozen", "k: v"), `{apiVersion: v1, kind: Nothing, metadata: {name: a}}`)
	s.awaitReasons("w", placement.FoundDiff, placement.FoundDiffInDegradedMode, placement.FailedToReportDiff)
	s.await("w", placement.ConditionDiffReported, placement.SomeManifestsHaveNotReportedDiff)
	assert.Equal(t, []string{"w"}, s.owners(t, manifests[1]))
	time.Sleep(pastGrace)
	assert.Equal(t, []string{"w"}, s.owners(t, configMap("placed", "")))

	// Deleting the Work removes what it once placed, and not what it only looked at.
	s.deleteWork("w")
	s.awaitWorkGone("w")
	s.awaitGone(configMap("placed", ""))
	assert.Empty(t, s.owners(t, manifests[1]))
	assert.Equal(t, "theirs", s.data(t, "different")["k"])
}

func TestReportDiffLeavesWhatAnEarlierWorkLeftBehind(t *testing.T) {
	s := shared(t)
	s.create(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: left, namespace: NS, annotations: {%s: earlier}}, data: {k: theirs}}`, placement.SpecHashAnnotation))
	s.put("w", reportDiff, configMap("left", "k: v"))
	s.awaitReasons("w", placement.FoundDiff)
	s.deleteWork("w")
	s.awaitWorkGone("w")
	assert.Equal(t, map[string]string{"k": "theirs"}, s.data(t, "left"))
}

func TestOversizedStatusIsTrimmed(t *testing.T) {
	s := shared(t)
	entries := func(letter string) string {
		var data strings.Builder
		for i := range 100 {
			fmt.Fprintf(&data, "k%02d: %s,", i, strings.Repeat(letter, 1000))
		}
		return data.String()
	}
	var manifests []string
	for i := range 5 {
		s.create(configMap(fmt.Sprint("c", i), entries("a")))
		manifests = append(manifests, configMap(fmt.Sprint("c", i), entries("b")))
	}
	s.put("w", reportDiff, manifests...)
	work := s.await("w", placement.ConditionStatusTrimmed, placement.Oversized)
	require.Len(t, work.Status.ManifestConditions, 5)
	assert.Equal(t, []placement.Difference{{Path: "/data/k00 and 99 more", ValueInHub: "(omitted)", ValueInMember: "(omitted)"}},
		work.Status.ManifestConditions[0].DiffDetails.ObservedDiffs)

	s.put("w", reportDiff, configMap("c0", "k00: b"))
	s.awaitReasons("w", placement.FoundDiff)
	assert.Nil(t, meta.FindStatusCondition(s.work(t, "w").Status.Conditions, placement.ConditionStatusTrimmed))
}

func TestNamespacesFlagConfinesTheApplier(t *testing.T) {
	needControlPlanes(t)
	s := private(t, own.ControlPlane, upstream.ControlPlane)
	s.manager.Options.Args = append(s.manager.Options.Args, "--namespaces="+s.NS)
	s.start()
	s.put("w", byDefault, configMap("a", "k: v"), namespaceManifest, `{apiVersion: v1, kind: ConfigMap, metadata: {name: NS, namespace: default}}`)
	reports := s.awaitReasons("w", placement.Applied, placement.ManifestApplyFailed, placement.ManifestApplyFailed)
	assert.Contains(t, reports[2].Conditions[0].Message, "--namespaces")
	s.delete(configMap("a", ""))
	s.awaitData("a", map[string]string{"k": "v"})
}
