package integration

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

func hasSidecars(names ...string) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool {
		return slices.EqualFunc(pod.Spec.InitContainers, names, func(c corev1.Container, name string) bool { return c.Name == name })
	}
}

func TestAuthProxyFromCreationToDeletion(t *testing.T) {
	s := inSharedCluster(t)
	secret, certificate := fixture.Secret(s.NS, "login", "one"), fixture.Secret(s.NS, "tls", "one")
	web := fixture.Deployment(s.NS, "web", 2)
	web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{fixture.FromSecret("OWN", "login", "own")}
	secret.Data["own"] = []byte("one")
	s.Create(secret, certificate, web)
	pods := s.waitPods("web", 2, running)

	// The two kinds share a name, and the pod's ports.
	proxy, database := fixture.AuthProxy(s.NS, "login", "Deployment", "web"), fixture.Proxy(s.NS, "login", "Deployment", "web")
	proxy.Spec.Container.Env = []corev1.EnvVar{fixture.FromSecret("COOKIE", "login", "key")}
	proxy.Spec.Container.VolumeMounts = []corev1.VolumeMount{{Name: "tls", MountPath: "/tls"}}
	proxy.Spec.Volumes = []podfitterv1.Volume{{Name: "tls", Secret: &corev1.SecretVolumeSource{SecretName: "tls"}}}
	proxy.Spec.SharedDirectories = []string{"/sockets"}
	s.Create(proxy, database)
	cloudSQL := "csql-" + s.NS + "-login"
	pods = s.waitReplaced(pods, hasSidecars("proxy-login", cloudSQL))
	assert.Equal(t, []string{"--port=5000"}, pods[0].Spec.InitContainers[0].Args)
	assert.Contains(t, pods[0].Spec.Containers[0].Env, corev1.EnvVar{Name: "DB_PORT", Value: "5001"})
	assert.Equal(t, "/sockets", pods[0].Spec.Containers[0].VolumeMounts[1].MountPath)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")

	// The workload has not opted in, so only what the proxy reads counts.
	s.setKey(secret, "own", "two")
	s.staysPut(pods)
	s.setKey(secret, "key", "two")
	pods = s.waitReplaced(pods)
	s.setKey(certificate, "key", "two")
	pods = s.waitReplaced(pods)

	// Pods that could not start must not replace those that run.
	s.Delete(certificate)
	s.Patch(proxy, `{"spec":{"container":{"image":"example.com/proxy:2"}}}`)
	s.waitStatus(proxy, needsUpdate, "Deployment/web ConfigMissing")
	s.staysPut(pods)

	s.Delete(proxy)
	s.waitReplaced(pods, hasSidecars(cloudSQL))
}

func TestAuthProxyValidation(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.AuthProxy(s.NS, "login", "Pod", "web")
	proxy.Spec.Container.Args = []string{"$(ports.typo)"}
	assert.ErrorContains(t, s.Client.Create(t.Context(), proxy), `spec.container.args[0]: Invalid value: "typo": is not the name of a port in spec.ports`)

	proxy.Spec.Container.Args, proxy.Spec.Ports[0].FromApplication = nil, "http"
	s.Create(proxy)
	s.waitStatus(proxy, noWorkloads)
	assert.ErrorContains(t, s.Client.Create(t.Context(), fixture.Pod(s.NS, "web")), "PortMissing: AuthProxy login forwards to the port named http")
	proxy.Spec.WorkloadSelector.Name = "other"
	assert.ErrorContains(t, s.Client.Update(t.Context(), proxy), "field is immutable")
}

// Whoever upgrades with only the CRD that they had keeps a working podfitter, and can add the other at any time.
func TestACRDCanBeInstalledLater(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{})
	crd := &apiextensionsv1.CustomResourceDefinition{Name: "authproxies.podfitter.dev"}
	s.Delete(crd)
	s.WaitGone(crd)
	s.start()
	s.Create(fixture.Proxy(s.NS, "db", "Deployment", "orders"), fixture.Deployment(s.NS, "orders", 1))
	s.waitPods("orders", 1, running, injected)

	output, err := s.kubectl(s.mustRun("crds", crd.Name), "apply", "--server-side", "--filename=-")
	require.NoError(t, err, output)
	later := s.neighbour()
	proxy := fixture.AuthProxy(later.NS, "login", "Deployment", "web")
	s.Eventually(func(c *assert.CollectT) { assert.NoError(c, s.Client.Create(t.Context(), proxy)) })
	later.waitStatus(proxy, noWorkloads)

	s.manager.Kill()
	assert.ErrorContains(t, s.Client.Create(t.Context(), fixture.Pod(later.NS, "any")), "closed.pods.podfitter.dev")
}
