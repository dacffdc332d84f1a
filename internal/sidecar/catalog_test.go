package sidecar

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func randomLabels(random fixture.Random) map[string]string {
	set := map[string]string{}
	for range random.IntN(3) {
		set[fixture.Pick(random, "app", "tier")] = fixture.Pick(random, "a", "b", "")
	}
	return set
}

func randomSelector(t *testing.T, random fixture.Random) *Selector {
	labels := &metav1.LabelSelector{MatchLabels: randomLabels(random)}
	if random.OneIn(2) {
		labels.MatchExpressions = append(labels.MatchExpressions, fixture.Pick(random,
			metav1.LabelSelectorRequirement{Key: "app", Operator: "In", Values: []string{"a", "b"}},
			metav1.LabelSelectorRequirement{Key: "app", Operator: "NotIn", Values: []string{"a"}},
			metav1.LabelSelectorRequirement{Key: "tier", Operator: "DoesNotExist"}))
	}
	selector, err := NewSelector(fixture.Pick(random, workload.PodKind, workload.Deployment), true, fixture.Pick(random, "", "", "a", "b"), labels)
	require.NoError(t, err)
	return selector
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	kinds := []*Kind{{}, {}}
	random, catalog, matches := fixture.NewRandom(1), NewCatalog(kinds...), 0
	for range 2000 {
		kind, name := random.IntN(2), fmt.Sprint(random.IntN(15))
		catalog.Set(&Plan{Kind: kinds[kind], Title: fmt.Sprint(kind, name), Resource: fixture.Proxy("shop", name, "", ""), Selector: randomSelector(t, random)})

		owner := workload.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: fixture.Pick(random, "a", "b", "c")}
		lineage := workload.Lineage{Name: fixture.Pick(random, "", "a"), Labels: randomLabels(random), Owners: []workload.Owner{
			{Ref: owner, Workload: &workload.Workload{Labels: randomLabels(random)}},
		}}
		var scanned, indexed []string
		for _, plan := range catalog.List("shop") {
			if _, selected := plan.Selector.Match(lineage); selected {
				scanned = append(scanned, plan.Title)
			}
		}
		for _, plan := range catalog.Match("shop", lineage) {
			indexed = append(indexed, plan.Title)
		}
		require.Equal(t, scanned, indexed)
		matches += len(scanned)
	}
	assert.Greater(t, matches, 2000)
}

func TestASharedLabelMakesNoScan(t *testing.T) {
	kind := &Kind{}
	catalog := NewCatalog(kind)
	for i := range 100 {
		selector, err := NewSelector(workload.PodKind, true, "", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop", "part": fmt.Sprint(i)}})
		require.NoError(t, err)
		catalog.Set(&Plan{Kind: kind, Resource: fixture.Proxy("shop", fmt.Sprint(i), "", ""), Selector: selector})
	}
	assert.Len(t, candidates(nil, catalog.table(kind), "shop", "Pod", "", map[string]string{"app": "shop", "part": "7"}), 2)
}
