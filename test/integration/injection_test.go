package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

func TestEveryBuiltInKindIsInjectedAtOnce(t *testing.T) {
	s := inSharedCluster(t)
	for kind, object := range map[string]client.Object{
		"Pod":                fixture.Pod(s.NS, "pod"),
		"Deployment.v1.apps": fixture.Deployment(s.NS, "deployment", 1),
		"StatefulSet":        fixture.StatefulSet(s.NS, "statefulset", 1),
		"DaemonSet":          fixture.DaemonSet(s.NS, "daemonset"),
		"ReplicaSet":         fixture.ReplicaSet(s.NS, "replicaset", 1),
		"Job":                fixture.Job(s.NS, "job"),
		"CronJob":            fixture.CronJob(s.NS, "cronjob"),
	} {
		name := object.GetName()
		proxy := fixture.Proxy(s.NS, name, kind, name)
		s.Create(proxy, object)
		if kind == "CronJob" {
			output, err := s.kubectl("", "create", "job", "run", "--from=cronjob/cronjob")
			require.NoError(t, err, output)
		}
		assert.True(t, injected(s.waitPods(name, 1)[0]), kind)
		s.waitStatus(proxy, finished, strings.Split(kind, ".")[0]+"/"+name+" UpToDate")
	}
	assert.Zero(t, s.rollouts("deployment"))
}

func TestRandomPodsComeOutValid(t *testing.T) {
	s := inSharedCluster(t)
	admitted := 0
	for seed := range 60 {
		random, name := fixture.NewRandom(seed), fmt.Sprint("pod", seed)
		pod := random.Pod(s.NS, name)
		require.NoError(t, s.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll), "seed %d is not a valid pod", seed)
		proxies := random.Proxies(s.NS, name)
		for _, proxy := range proxies {
			s.Create(proxy)
		}
		before := len(pod.Spec.InitContainers) + len(pod.Spec.Containers)
		if err := s.Client.Create(t.Context(), pod, client.DryRunAll); err != nil {
			require.ErrorContains(t, err, "denied the request: "+sidecar.PortConflict, "seed %d", seed)
			continue
		}
		admitted++
		assert.Equal(t, before+len(proxies), len(pod.Spec.InitContainers)+len(pod.Spec.Containers), "seed %d", seed)
	}
	assert.Greater(t, admitted, 30)
}

func TestRestrictedPodStaysRestricted(t *testing.T) {
	s := inSharedCluster(t)
	s.Patch(&corev1.Namespace{Name: s.NS}, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	proxy := fixture.Proxy(s.NS, "db", "Pod", "web")
	proxy.Spec.Instances = append(proxy.Spec.Instances, cloudsqlv1.Instance{ConnectionString: "p:r:i", UnixSocketPath: "/csql/db"})
	s.Create(proxy)
	pod := fixture.Pod(s.NS, "web")
	s.Eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, s.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll), "violates PodSecurity")
	})

	// Set on the container, none of this is inherited by the proxy.
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	s.Create(pod)
	assert.True(t, injected(*pod))
}

func TestDebuggingAnInjectedPod(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.ProxyByLabel(s.NS, "db", "Pod", "web")
	proxy.Spec.Instances = append(proxy.Spec.Instances, cloudsqlv1.Instance{ConnectionString: "p:r:i", UnixSocketPath: "/csql/db"})
	s.Create(proxy, fixture.Pod(s.NS, "web"))
	for _, extra := range [][]string{{"-c", "first"}, {"-c", "second"}, {"--copy-to=web-copy", "--keep-labels"}} {
		output, err := s.kubectl("", append([]string{"debug", "web", "--image=example.com/shell", "--profile=general"}, extra...)...)
		require.NoError(t, err, output)
	}
	pods := s.waitPods("web", 2)
	require.Len(t, pods[0].Spec.EphemeralContainers, 2)
	assert.Empty(t, pods[0].Spec.EphemeralContainers[0].Env)
	assert.Len(t, pods[1].Spec.InitContainers, 1)
	assert.Equal(t, pods[0].Spec.Volumes, pods[1].Spec.Volumes)
}

func TestValidationAtApplyTime(t *testing.T) {
	s := inSharedCluster(t)
	both := fixture.Proxy(s.NS, "db", "Deployment", "web")
	both.Spec.Instances[0].PrivateIP, both.Spec.Instances[0].PSC = new(true), new(false)
	assert.ErrorContains(t, s.Client.Create(t.Context(), both), "spec.instances[0].psc: Forbidden")

	s.Create(fixture.Proxy(s.NS, "db", "Deployment", "web"))
	for change, want := range map[string]string{
		`{"spec":{"workloadSelector":{"name":"other"}}}`:                          "spec.workloadSelector: Invalid",
		`{"spec":{"authProxyContainer":{"rolloutStrategy":"None"}}}`:              "spec.authProxyContainer.rolloutStrategy: Invalid",
		`{"metadata":{"annotations":{"podfitter.dev/sidecar-placement":"last"}}}`: "metadata.annotations[podfitter.dev/sidecar-placement]",
	} {
		output, err := s.kubectl("", "patch", "authproxyworkload", "db", "--type=merge", "-p", change)
		assert.Error(t, err)
		assert.Contains(t, output, want)
	}
}

func TestOverlappingResourcesAreWarnedOfAndNamed(t *testing.T) {
	s := inSharedCluster(t)
	first := fixture.Proxy(s.NS, "first", "Deployment", "web")
	s.Create(first, fixture.Deployment(s.NS, "web", 1))
	pods := s.waitPods("web", 1, injected)
	s.waitStatus(first, finished, "Deployment/web UpToDate")

	const conflict = `variable DB_PORT is set to "5000" by AuthProxyWorkload first and to "5001" by AuthProxyWorkload second`
	output, err := s.kubectl(`
apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: second}
spec:
  workloadSelector: {kind: Pod, selector: {matchLabels: {app: web}}}
  instances: [{connectionString: "p:r:i", portEnvName: DB_PORT}]`, "apply", "-f", "-")
	require.NoError(t, err, output)
	assert.Contains(t, output, "Warning: new pods of Deployment web will be refused: EnvVarConflict: "+conflict)
	assert.Contains(t, s.waitStatus(first, sidecar.EnvVarConflict, "Deployment/web EnvVarConflict"), conflict)
	assert.Contains(t, s.waitEvent("second", sidecar.EnvVarConflict), conflict)
	assert.Contains(t, s.waitEvent("web", "PodsRefused"), conflict)
	s.staysPut(pods)
	assert.Zero(t, s.rollouts("web"), "a workload is not rolled into refusal")

	second := fixture.Proxy(s.NS, "second", "", "")
	s.Patch(second, `{"spec":{"instances":[{"connectionString":"p:r:i","portEnvName":"OTHER_PORT"}]}}`)
	assert.Len(t, s.waitReplaced(pods)[0].Spec.InitContainers, 2)
	s.waitStatus(first, finished, "Deployment/web UpToDate")
}

func TestResourceInAnExemptNamespaceSaysSo(t *testing.T) {
	s := inSharedCluster(t)
	s.NS = metav1.NamespaceSystem
	proxy, pod := fixture.Proxy(s.NS, "db", "Pod", "web"), fixture.Pod(s.NS, "web")
	s.Create(proxy, pod)
	assert.False(t, injected(*pod))
	s.waitStatus(proxy, podfitterv1.ReasonNamespaceExempt)
	s.Delete(proxy)
	s.WaitGone(proxy)
}

func TestUpstreamSamples(t *testing.T) {
	dir := os.Getenv("UPSTREAM_DATA")
	if dir == "" {
		t.Skip("needs UPSTREAM_DATA; see docs/contributing.md")
	}
	apply := func(t *testing.T, file string, corrections ...string) (*scene, string, error) {
		s := inSharedCluster(t)
		manifest, err := os.ReadFile(filepath.Join(dir, "samples", file))
		require.NoError(t, err)
		output, err := s.kubectl(strings.NewReplacer(corrections...).Replace(string(manifest)), "apply", "-f", "-")
		return s, output, err
	}
	for _, database := range []string{"mssql", "mysql", "postgres"} {
		t.Run(database, func(t *testing.T) {
			s, output, err := apply(t, "deployment-"+database+"-tcp.yaml")
			require.NoError(t, err, output)
			pod := s.waitPods("gke-cloud-sql-app", 1, injected)[0]
			assert.Equal(t, []string{"my-project:us-central1:instance?port=5000&private-ip=true"}, pod.Spec.InitContainers[0].Args)
			assert.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "DB_PORT", Value: "5000"})
		})
	}
	// As published, the other two are refused by any API server before podfitter sees them.
	for file, c := range map[string]struct {
		refusal, app string
		corrections  []string
	}{
		"deployment-postgres-unix.yaml": {`unknown field "spec.instances[0].UnixSocketPathEnvName"`, "gke-cloud-sql-app-unix", []string{
			"UnixSocketPathEnvName:", "unixSocketPath: /csql/db\n      unixSocketPathEnvName:", "gke-cloud-sql-app\"", "gke-cloud-sql-app-unix\"",
		}},
		"job-mysql.yaml": {`containers[0].name: Invalid value: "myBatchJob"`, "myBatchJob", []string{"name: myBatchJob", "name: batch"}},
	} {
		t.Run(file, func(t *testing.T) {
			_, output, err := apply(t, file)
			assert.Error(t, err)
			assert.Contains(t, output, c.refusal)
		})
		t.Run(file+" corrected", func(t *testing.T) {
			s, output, err := apply(t, file, c.corrections...)
			require.NoError(t, err, output)
			// The Job comes before its resource, so its first pod may have been too early.
			if first := s.waitPods(c.app, 1)[0]; !injected(first) {
				s.Delete(&first)
			}
			s.waitPods(c.app, 1, injected)
		})
	}
}

func TestFiveHundredDeploymentsAtOnce(t *testing.T) {
	const count = 500
	// Not parallel: it takes all of a small machine.
	s := newScene(t, installation{ControlPlane: controlplane.New(t, controlplane.Options{})})
	s.start("--rollouts=report") // so that recovery cannot hide a miss
	proxy := fixture.Proxy(s.NS, "db", "Deployment", "")
	proxy.Spec.WorkloadSelector.Selector = &metav1.LabelSelector{}
	s.Create(proxy)

	var group errgroup.Group
	group.SetLimit(50)
	for i := range count {
		group.Go(func() error {
			return s.Client.Create(t.Context(), fixture.Deployment(s.NS, fmt.Sprint("web-", i), 1))
		})
	}
	require.NoError(t, group.Wait())
	s.Eventually(func(c *assert.CollectT) {
		assert.GreaterOrEqual(c, s.metric("podfitter_admissions_total", nil), float64(count))
	})
	var pods corev1.PodList
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.Client.List(t.Context(), &pods, client.InNamespace(s.NS)))
		assert.Equal(c, count, len(pods.Items)) //nolint:testifylint // Len would print them all.
	})
	for _, pod := range pods.Items {
		require.True(t, injected(pod), pod.Name)
	}
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.Refresh(proxy))
		require.NotEmpty(c, proxy.Status.Conditions)
		assert.Equal(c, "500 of 500 workloads up to date", proxy.Status.Conditions[0].Message)
	})
	var replicaSets appsv1.ReplicaSetList
	require.NoError(t, s.Client.List(t.Context(), &replicaSets, client.InNamespace(s.NS)))
	assert.Equal(t, count, len(replicaSets.Items)) //nolint:testifylint // Len would print them all.
}
