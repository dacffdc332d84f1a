package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/commands/inspect"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const plantedValue = "planted-secret-value"

// pausedAndStale makes the Deployment orders, whose pods have a proxy, and an old password.
func (s *scene) pausedAndStale() []corev1.Pod {
	secret, orders := fixture.Secret(s.NS, "db", "one"), fixture.Deployment(s.NS, "orders", 2)
	orders.Annotations = map[string]string{confighash.OptInAnnotation: "true"}
	orders.Spec.Template.Labels["tier"] = "web"
	orders.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{fixture.FromSecret("PASSWORD", "db", "key")}
	proxy, near := fixture.Proxy(s.NS, "db", "Deployment", "orders"), fixture.AuthProxy(s.NS, "login", "Deployment", "")
	near.Spec.WorkloadSelector.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "web"}}
	s.Create(secret, proxy, near)
	s.waitStatus(proxy, noWorkloads)
	s.Create(orders)
	pods := s.waitPods("orders", 2, running, injected)
	s.waitStatus(proxy, finished, "Deployment/orders UpToDate")
	assert.Contains(s.T, s.mustRun("explain", "deploy", "orders", "-n", s.NS), "orders is healthy")

	s.Patch(orders, `{"spec":{"paused":true}}`)
	s.setKey(secret, "key", plantedValue)
	s.waitEvent("orders", "Paused")
	return pods
}

func TestExplain(t *testing.T) {
	s := inSharedCluster(t)
	pods := s.pausedAndStale()

	result := s.run("", "explain", "Deployments.apps/orders", "-n", s.NS)
	assert.Equal(t, 2, result.ExitCode, result.Stderr)
	for _, line := range []string{
		`Deployment \S+/orders is failing\n  Paused: Secret db changed; `,
		`Next: kubectl rollout resume -n \S+ deployment/orders`,
		`AuthProxyWorkload db +selects it +by Deployment orders`,
		`AuthProxy login +near miss +it requires tier=web.*the pod has those labels`,
		`Secret db +key +followed, and has changed`,
		`2 pods, 2 stale\n  ` + pods[0].Name + ` +Secret db changed`,
	} {
		assert.Regexp(t, line, result.Stdout)
	}
	assert.NotContains(t, result.Stdout, "\x1b", "colour is for terminals")

	var pod inspect.Explanation
	result = s.run("", "explain", "po/"+pods[1].Name, "-n", s.NS, "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &pod))
	assert.Equal(t, []inspect.PodState{{Name: pods[1].Name, Stale: []string{"Secret db changed"}}}, pod.Pods)
	assert.NotContains(t, result.Stdout, plantedValue)

	elsewhere := s.neighbour()
	elsewhere.Create(fixture.Deployment(elsewhere.NS, "orders", 0))
	assert.Contains(t, s.mustRun("explain", "deployment/orders", "-n", elsewhere.NS), "it is in namespace "+s.NS+", and selects only there")

	for target, want := range map[string]string{"job/orders": "there is no Job orders", "service/a/b": "name one pod", "secret/db": "not a kind of pod or workload"} {
		result = s.run("", "explain", target, "-n", s.NS)
		assert.Equal(t, 1, result.ExitCode)
		assert.Contains(t, result.Stderr, want)
	}
}

// This is the first thing that happens to whoever applies a sample without creating its Secret.
func TestAMissingSecretIsNotHealthy(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.AuthProxy(s.NS, "login", "Deployment", "web")
	proxy.Spec.Container.Env = []corev1.EnvVar{fixture.FromSecret("COOKIE", "login", "key")}
	s.Create(proxy, fixture.Deployment(s.NS, "web", 1))
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	for _, command := range [][]string{{"status"}, {"explain", "deployment/web"}} {
		result := s.run("", append(command, "-n", s.NS)...)
		assert.Equal(t, 2, result.ExitCode, result.Stderr)
		assert.Contains(t, result.Stdout, "ConfigMissing: new pods cannot start without key key of Secret login")
	}
}

// A tenant may read neither podfitter's settings nor its key.
func TestExplainAsATenant(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	s.start("--proxy-image=mirror.example.com/proxy:2")
	s.pausedAndStale()
	for _, args := range [][]string{
		{"create", "role", "tenant", "--verb=get,list", "--resource=pods,limitranges,events,deployments,replicasets,statefulsets,daemonsets,jobs,cronjobs,authproxies,authproxyworkloads"},
		{"create", "rolebinding", "tenant", "--role=tenant", "--user=tenant"},
	} {
		output, err := s.kubectl("", args...)
		require.NoError(t, err, output)
	}
	s.Eventually(func(c *assert.CollectT) {
		result := s.run("", "explain", "deployment/orders", "-n", s.NS, "--as=tenant")
		assert.Zero(c, result.ExitCode, result.Stderr)
		assert.Regexp(c, `(?s)orders is unknown.*selects it.*2 pods, 0 stale.*Paused: Pods are stale \(Secret db changed\).*Note: Changes to config are not detected`, result.Stdout)
	})
}

func TestStatus(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	result := s.run("", "status")
	assert.Equal(t, 2, result.ExitCode)
	assert.Regexp(t, `Webhook +failing +there is no MutatingWebhookConfiguration`, result.Stdout)

	s.start()
	s.pausedAndStale()
	assert.Regexp(t, `Webhook +healthy +registered; fails closed in 1 namespace\nCertificate +healthy +expires in 89d`, s.mustRun("status"))

	conflict := fixture.AuthProxy(s.NS, "rbac", "Deployment", "orders")
	conflict.Spec.Ports[0].FromApplication = "metrics"
	s.Create(conflict)
	s.waitStatus(conflict, "PortMissing", "Deployment/orders PortMissing")
	result = s.run("", "status", "-A")
	assert.Equal(t, 2, result.ExitCode, result.Stderr)
	assert.Regexp(t, `config-hash +workloads +0 +0 +1\n`, result.Stdout)
	assert.Regexp(t, `failing AuthProxy \S+/rbac\n  PortMissing: .*\n  Next: Change one`, result.Stdout)

	s.manager.Kill()
	s.Patch(&admissionv1.MutatingWebhookConfiguration{Name: install.Name}, `{"webhooks":null}`)
	var status inspect.Status
	require.NoError(t, json.Unmarshal([]byte(s.run("", "status", "-n", s.NS, "-o", "json").Stdout), &status))
	assert.Equal(t, "its entry for pods is gone", status.Checks[0].Message)
	assert.Equal(t, 3, status.Features[0].Healthy+status.Features[0].Failing)
	assert.Contains(t, s.run("", "explain", "deployment/orders", "-n", s.NS).Stdout, "WebhookFailing: ")
}

func TestAsAKubectlPlugin(t *testing.T) {
	s := inSharedCluster(t)
	binary, err := controlplane.Binary()
	require.NoError(t, err)
	dir := t.TempDir()
	for _, name := range []string{"kubectl-podfitter", "kubectl_complete-podfitter"} {
		require.NoError(t, os.Symlink(binary, filepath.Join(dir, name)))
	}
	kubectl := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), s.Kubectl, args...)
		cmd.Env = []string{"PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + s.Kubeconfig}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	s.Create(fixture.Deployment(s.NS, "orders", 0))
	assert.Contains(t, kubectl("podfitter", "explain", "--help"), "kubectl podfitter explain KIND/NAME")
	assert.Contains(t, kubectl("__complete", "podfitter", "explain", "-n", s.NS, "deployment/"), "deployment/orders\n")
	assert.Contains(t, kubectl("podfitter", "version", "-o", "yaml"), "platform: ")
}
