package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/workload"
)

func TestHealth(t *testing.T) {
	health := func(ready int32, kibana agentv1.AssociationStatus) agentv1.Health {
		running := &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, NumberReady: ready}}
		return findings{workload: running, associations: &associations{kibana: kibana}}.statusFrom(&agentv1.AgentStatus{}, 1, nil).Health
	}
	assert.Equal(t, agentv1.Red, health(0, ""))
	assert.Equal(t, agentv1.Yellow, health(1, agentv1.Established))
	assert.Equal(t, agentv1.Green, health(2, agentv1.Established))
	assert.Equal(t, agentv1.Red, health(2, agentv1.Pending))
}

func TestTheVersionIsTheLowestAndOutlastsThePods(t *testing.T) {
	var pods []*pod
	for _, version := range []string{"9.10.0", "", "9.9.1"} {
		pods = append(pods, &pod{Pod: &workload.Pod{Labels: map[string]string{agentv1.VersionLabel: version}}})
	}
	status := findings{}.statusFrom(&agentv1.AgentStatus{}, 1, pods)
	assert.Equal(t, "9.9.1", status.Version)
	assert.Equal(t, status, findings{}.statusFrom(status, 1, nil))
}

func TestOnlyProgressIsReportedLate(t *testing.T) {
	statusOf := func(ready, updated int32, held *hold) *agentv1.AgentStatus {
		running := &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, NumberReady: ready, UpdatedNumberScheduled: updated}}
		status := findings{workload: running, held: held}.statusFrom(&agentv1.AgentStatus{}, 1, nil)
		for i := range status.Conditions {
			status.Conditions[i].LastTransitionTime.Reset()
		}
		return status
	}
	assert.True(t, onlyProgress(statusOf(2, 0, nil), statusOf(2, 1, nil)))
	assert.False(t, onlyProgress(statusOf(2, 1, nil), statusOf(2, 2, nil)), "the rollout has ended")
	assert.False(t, onlyProgress(statusOf(2, 1, nil), statusOf(1, 1, nil)), "a pod is no longer ready")
	assert.False(t, onlyProgress(statusOf(2, 1, nil), statusOf(2, 1, &hold{agentv1.ReasonBadConfig, "broken"})))
}

func TestSecureSettings(t *testing.T) {
	data := map[string][]byte{"a.b": []byte("value\r\n"), "binary": {0}, "1st": nil}
	settings := map[string]string{}
	assert.NoError(t, addSettings(settings, []agentv1.SecretEntry{{Key: "a.b"}, {Key: "a.b", Path: "RENAMED"}}, data))
	assert.Equal(t, map[string]string{"a.b": "value", "RENAMED": "value"}, settings)
	for key, message := range map[string]string{"a.b": "twice", "binary": "binary or larger", "1st": "give it a path", "absent": "no key"} {
		assert.ErrorContains(t, addSettings(settings, []agentv1.SecretEntry{{Key: key}}, data), message)
	}
}
