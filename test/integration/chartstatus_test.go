package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// The chart's pods only seem to run here, so the test writes what podfitter would have.
func TestStatusOfTheChart(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	apply := func(format string, args ...any) client.Object {
		objects, err := controlplane.DecodeManifest(fmt.Appendf(nil, format, args...))
		require.NoError(t, err)
		require.NoError(t, s.Apply(t.Context(), s.NS, objects...))
		if objects[0].GetNamespace() == "" {
			objects[0].SetNamespace(s.NS)
		}
		require.NoError(t, s.Refresh(objects[0]))
		return objects[0]
	}
	report := func(object client.Object, kind, status, reason string) {
		require.NoError(t, s.Client.Status().Patch(t.Context(), object, controlplane.Merge(
			`{"status":{"conditions":[{"type":%q,"status":%q,"reason":%q,"message":"why","observedGeneration":1,"lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, kind, status, reason)))
	}
	warn := func(object client.Object, reason string) {
		s.Create(&corev1.Event{
			ObjectMeta: s.Named(object.GetName()), InvolvedObject: corev1.ObjectReference{Namespace: s.NS, UID: object.GetUID()},
			Type: corev1.EventTypeWarning, Reason: reason, Message: "why", ReportingController: install.Name, LastTimestamp: metav1.NewTime(time.Now().Add(time.Minute)),
		})
	}
	shows := func(namespace string, lines ...string) {
		t.Helper()
		s.Eventually(func(c *assert.CollectT) {
			result := s.run("", "status", "-n", namespace)
			for _, line := range lines {
				assert.Regexp(c, line, result.Stdout, result.Stderr)
			}
		})
	}

	const (
		agent  = "apiVersion: agent.k8s.elastic.co/v1alpha1\nkind: Agent\nmetadata: {name: %s}\nspec: {version: 9.1.0, deployment: {}}"
		work   = "apiVersion: placement.kubernetes-fleet.io/v1beta1\nkind: Work\nmetadata: {name: %s, namespace: fleet-member-local}\nspec: {workload: {}}"
		policy = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: %s}\nspec: {podSelector: {}}"
		slice  = "\n---\napiVersion: networking.k8s.aws/v1alpha1\nkind: PolicyEndpoint\nmetadata: {name: %[1]s}\nspec: {policyRef: {name: %[1]s, namespace: any}}"
		node   = "apiVersion: v1\nkind: Node\nmetadata: {name: %s, labels: {kubernetes.io/os: windows}}"
		pod    = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, annotations: {%s: ''}}\nspec: {nodeName: full, containers: [{name: a, image: a, resources: {limits: {%s: 1}}}]}"
		asked  = "vpc.amazonaws.com/PrivateIPv4Address"
	)
	for _, name := range []string{"fleet-member-local", install.DefaultSystemNamespace} {
		apply("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}", name)
	}
	report(apply(agent, "good"), "Ready", "True", "Ready")
	report(apply(agent, "bad"), "Ready", "False", "Invalid")
	apply(agent, "new")
	report(apply(work, "good"), "Applied", "True", "Applied")
	report(apply(work, "bad"), "Applied", "False", "Refused")
	apply(policy+slice, "good")
	warn(apply(policy+slice, "behind"), "NotResolved")
	apply(policy, "new")
	apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: amazon-vpc-cni, namespace: kube-system}\ndata: {enable-windows-ipam: 'true'}")
	apply(node, "new")
	for _, name := range []string{"good", "full"} {
		require.NoError(t, s.Client.Status().Patch(t.Context(), apply(node, name), controlplane.Merge(`{"status":{"capacity":{%q:"5"}}}`, asked)))
	}
	warn(apply(pod, controlplane.ManualStatusAnnotation, asked), "WaitingForAddress")
	elsewhere := s.neighbour()
	s.Create(fixture.AuthProxy(elsewhere.NS, "login", "Deployment", "web"))

	chart, err := controlplane.RenderChart(t.Context(), "features={auth-proxy,agent,work,policy-endpoints,cni-config}", "work.memberName=local", "certSource=self-signed")
	require.NoError(t, err)
	require.NoError(t, s.Apply(t.Context(), "", chart...))
	shows(s.NS,
		`Deployment podfitter-work +healthy`, `Deployment podfitter +healthy +2 of 2`, `DaemonSet podfitter-node +healthy +1 of 1`,
		`\nLeader +(stale|failing) +none`, `Work leader +(stale|failing) +none`, `Webhook +failing +it has no caBundle`,
		`auth-proxy +proxy resources +0 +0 +0\nagent +Agents +1 +1 +1\nwork +Works +1 +0 +1\npolicy-endpoints +NetworkPolicies +1 +1 +1\ncni-config +Windows nodes +1 +1 +1\n`,
		`failing NetworkPolicy \S+/behind\n  NotResolved: `, `failing Node full\n  WaitingForAddress: Pod \S+/web waits`)

	system := metav1.ObjectMeta{Namespace: install.DefaultSystemNamespace, Name: install.Name}
	manager, enforcers := &appsv1.Deployment{ObjectMeta: system}, &appsv1.DaemonSet{ObjectMeta: system}
	enforcers.Name = install.EnforcerName
	require.NoError(t, s.Refresh(manager))
	manager.Spec.Template.Spec.Containers[0].Args = append(manager.Spec.Template.Spec.Containers[0].Args, "--namespaces="+s.NS)
	manager.ResourceVersion = ""
	require.NoError(t, s.Client.Update(t.Context(), manager))
	s.Patch(enforcers, `{"spec":{"template":{"spec":{"nodeSelector":{"no":"node"}}}}}`)
	s.Delete(&corev1.Service{ObjectMeta: system})
	shows(elsewhere.NS, `DaemonSet podfitter-node +failing +0 of 0`, `Webhook +failing +its Service is gone`, `failing AuthProxy \S+\n  NamespaceExempt`)

	s.Delete(manager)
	shows(s.NS, `Deployment podfitter +failing +it is gone`)
}
