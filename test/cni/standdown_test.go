package cni

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
)

func TestItStandsDownForEKS(t *testing.T) {
	s := inTurn(t)
	s.configure(ipam)
	manager := s.start()
	labels := map[string]string{"app": "controller"}
	for _, sign := range []client.Object{
		&admissionv1.MutatingWebhookConfiguration{Name: "vpc-resource-mutating-webhook"},
		&admissionv1.ValidatingWebhookConfiguration{Name: "vpc-resource-validating-webhook"},
		&appsv1.Deployment{Namespace: vpccni.Namespace, Name: "vpc-resource-controller", Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: s.windowsPod("", "").Spec},
		}},
	} {
		s.waitInjecting(true)
		s.Create(sign)
		s.waitEvent(vpccni.ConfigMapName, "StandingDown", sign.GetName())
		s.waitInjecting(false)
		s.delete(sign)
	}

	lease := &coordinationv1.Lease{
		Namespace: vpccni.Namespace, Name: "cp-vpc-resource-controller",
		Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(30))},
	}
	s.Create(lease)
	s.waitEvent(vpccni.ConfigMapName, "StandingDown", "Lease")
	s.waitMetric(manager, "podfitter_cni_standing_down", nil, 1)
	began := time.Now()
	s.addNode("i-1", "m5.large")
	s.configure(ipam, "branch-eni-cooldown=45")
	pod := s.addPod("web", "i-1")
	time.Sleep(quiet)
	assert.Empty(t, s.CallsSince(began).Writes())
	assert.Empty(t, s.cloud.Calls())

	// The Lease then runs out without any event.
	lease.Spec.RenewTime.Time = time.Now().Add(-89 * time.Second)
	require.NoError(t, s.Client.Update(t.Context(), lease))
	s.waitAddress(pod)
	s.waitInjecting(true)
}

func TestAnUnreadableConfigMapDisablesNothing(t *testing.T) {
	s := inTurn(t)
	s.configure(ipam)
	s.addNode("i-1", "m5.large")
	manager := s.start()
	s.waitWarm(manager, 3)
	manager.Kill()

	s.delete(&rbacv1.RoleBinding{Namespace: vpccni.Namespace, Name: "podfitter-cni-settings"})
	began := time.Now()
	require.NoError(t, manager.Launch())
	s.Eventually(func(c *assert.CollectT) {
		assert.GreaterOrEqual(c, len(s.CallsSince(began).To("configmaps").Forbidden()), 10)
	})
	assert.Error(t, manager.Ready(t.Context()))
	assert.Empty(t, s.CallsSince(began).To("nodes/status"))
	assert.Len(t, s.cloud.Blocks("i-1"), 3)
}
