package sidecar

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func TestWhyASelectorMisses(t *testing.T) {
	orders := fixture.Deployment("shop", "orders", 1)
	orders.Spec.Template.Labels["tier"] = "web"
	lineage := workload.NewIndex(nil, nil).NextLineage(workload.Of(orders))
	for _, c := range []struct {
		kind         schema.GroupKind
		name, labels string
		why          string
		near         bool
	}{
		{workload.Deployment, "odrers", "", `it selects the Deployment named odrers, not "orders"`, true},
		{workload.Deployment, "orders-v2", "", "named orders-v2", true},
		{workload.Deployment, "billing", "", "named billing", false},
		{workload.StatefulSet, "orders", "", "it selects a StatefulSet.apps, and this is a Deployment.apps", true},
		{workload.Job, "migrate", "", "the pod is not owned by one", false},
		{workload.Deployment, "", "tier=web", "the pod has those labels, but the selector reads the Deployment's own", true},
		{workload.Deployment, "", "app=orders,team=a", "it requires team=a, and the Deployment has no such label", true},
		{workload.Deployment, "", "app=Orders", "it requires app=Orders, and the Deployment has app=orders", true},
		{workload.Deployment, "", "app=billing", "has app=orders", false},
	} {
		labels, err := metav1.ParseToLabelSelector(c.labels)
		require.NoError(t, err)
		selector, err := NewSelector(c.kind, true, c.name, labels)
		require.NoError(t, err)
		why, near := selector.Miss(lineage)
		assert.Contains(t, why, c.why)
		assert.Equal(t, c.near, near, why)
	}
}
