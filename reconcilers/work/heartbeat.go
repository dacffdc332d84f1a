package work

import (
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/podfitter/podfitter/api/cluster/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
)

const nodesPerPage = 200

// nodeTotals are what a hub can choose members by.
type nodeTotals struct {
	count                 int
	capacity, allocatable corev1.ResourceList
}

// surveyNodes doubles as the check of the member's health.
func (m *membership) surveyNodes(ctx context.Context) (nodeTotals, error) {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	totals := nodeTotals{capacity: corev1.ResourceList{}, allocatable: corev1.ResourceList{}}
	add := func(sum, node corev1.ResourceList) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			quantity := sum[name]
			quantity.Add(node[name])
			sum[name] = quantity
		}
	}
	for next := ""; ; {
		var page corev1.NodeList
		if err := m.member.List(ctx, &page, client.Limit(nodesPerPage), client.Continue(next)); err != nil {
			return nodeTotals{}, err
		}
		totals.count += len(page.Items)
		for _, node := range page.Items {
			add(totals.capacity, node.Status.Capacity)
			add(totals.allocatable, node.Status.Allocatable)
		}
		if next = page.Continue; next == "" {
			return totals, nil
		}
	}
}

// agentIn returns our entry, beside those of the member's other agents.
func agentIn(status *cluster.Status) *cluster.AgentStatus {
	i := slices.IndexFunc(status.AgentStatus, func(agent cluster.AgentStatus) bool { return agent.Type == cluster.MemberAgent })
	if i < 0 {
		i, status.AgentStatus = len(status.AgentStatus), append(status.AgentStatus, cluster.AgentStatus{Type: cluster.MemberAgent})
	}
	return &status.AgentStatus[i]
}

func reportsOn(agent *cluster.AgentStatus, generation int64) bool {
	joined := meta.FindStatusCondition(agent.Conditions, cluster.ConditionJoined)
	return joined != nil && joined.ObservedGeneration == generation
}

func markJoined(status *cluster.Status, generation int64, nodes nodeTotals, healthErr error) {
	agent, now := agentIn(status), metav1.Now()
	agent.LastReceivedHeartbeat = now
	meta.SetStatusCondition(&agent.Conditions, condition(cluster.ConditionJoined, true, "InternalMemberClusterJoined", "podfitter applies this member's Works", generation))
	if healthErr != nil {
		meta.SetStatusCondition(&agent.Conditions, condition(cluster.ConditionHealthy, false, "InternalMemberClusterUnhealthy", "Listing nodes: "+healthErr.Error(), generation))
		return
	}
	meta.SetStatusCondition(&agent.Conditions, condition(cluster.ConditionHealthy, true, "InternalMemberClusterHealthy", "The member's API server answers", generation))
	status.Properties = map[string]cluster.Property{cluster.NodeCountProperty: {Value: strconv.Itoa(nodes.count), ObservationTime: now}}
	status.ResourceUsage = cluster.ResourceUsage{Capacity: nodes.capacity, Allocatable: nodes.allocatable, ObservationTime: now}
}

func markLeft(agent *cluster.AgentStatus, generation int64) {
	meta.SetStatusCondition(&agent.Conditions, condition(cluster.ConditionJoined, false, "InternalMemberClusterLeft", "The Works are released, and their objects stay", generation))
}
