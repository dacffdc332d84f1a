package webhooks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/fixture"
)

var always = new(corev1.ContainerRestartPolicyAlways)

func onPort(port int32) cloudsqlv1.Instance {
	return cloudsqlv1.Instance{ConnectionString: "p:r:fixed", Port: &port}
}

func onSocket(path string) cloudsqlv1.Instance {
	return cloudsqlv1.Instance{ConnectionString: "p:r:i", UnixSocketPath: path, UnixSocketPathEnvName: "DB_SOCKET"}
}

func TestProxyStartsFirstAndLetsJobsFinish(t *testing.T) {
	pod := webPod()
	pod.Spec.InitContainers = []corev1.Container{{Name: "migrate"}}
	pod = newServer(podProxy("db")).inject(t, pod)

	require.Equal(t, []string{"csql-shop-db", "migrate"}, names(pod.Spec.InitContainers))
	proxy := pod.Spec.InitContainers[0]
	assert.Equal(t, always, proxy.RestartPolicy)
	assert.Equal(t, "true", variables(proxy)["CSQL_PROXY_EXIT_ZERO_ON_SIGTERM"])
	assert.Equal(t, "/startup", proxy.StartupProbe.HTTPGet.Path)
	assert.Nil(t, proxy.Lifecycle, "the kubelet cannot reach the admin server")
	assert.Equal(t, "1,"+cloudsql.DefaultImage, pod.Annotations["cloudsql.cloud.google.com/db"])
	for _, container := range []corev1.Container{pod.Spec.InitContainers[1], pod.Spec.Containers[0]} {
		assert.Equal(t, map[string]string{
			"DB_HOST": "127.0.0.1", "DB_PORT": "5000", "CSQL_PROXY_QUIT_URLS": "http://localhost:9091/quitquitquit",
		}, variables(container))
	}
}

func TestProxyStartsAfterTheMesh(t *testing.T) {
	for name, c := range map[string]struct {
		init []corev1.Container
		want []string
	}{
		"a native mesh sidecar": {
			[]corev1.Container{{Name: "istio-init"}, {Name: "istio-proxy", RestartPolicy: always}, {Name: "migrate"}},
			[]string{"istio-init", "istio-proxy", "csql-shop-db", "migrate"},
		},
		"a classic mesh has no network between its set-up and its regular container": {
			[]corev1.Container{{Name: "migrate"}, {Name: "linkerd-init"}},
			[]string{"csql-shop-db", "migrate", "linkerd-init"},
		},
		"another sidecar may need the database": {
			[]corev1.Container{{Name: "pgbouncer", RestartPolicy: always}},
			[]string{"csql-shop-db", "pgbouncer"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := webPod()
			pod.Spec.InitContainers = c.init
			assert.Equal(t, c.want, names(newServer(podProxy("db")).inject(t, pod).Spec.InitContainers))
		})
	}
}

func TestPlacementAnnotationMakesARegularContainer(t *testing.T) {
	proxy := podProxy("db")
	proxy.Annotations = map[string]string{sidecar.PlacementAnnotation: " Container\n"}
	pod := newServer(proxy).inject(t, webPod())
	assert.Empty(t, pod.Spec.InitContainers)
	require.Equal(t, []string{"app", "csql-shop-db"}, names(pod.Spec.Containers))
	assert.Nil(t, pod.Spec.Containers[1].RestartPolicy)
}

func TestFixedPortsAreClaimedBeforeAnyIsAllocated(t *testing.T) {
	pod := webPod()
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 9801}, {ContainerPort: 5001, Protocol: corev1.ProtocolUDP}}
	pod = newServer(podProxy("z", onPort(5000)), podProxy("a")).inject(t, pod)

	require.Equal(t, []string{"csql-shop-a", "csql-shop-z"}, names(pod.Spec.InitContainers))
	assert.Equal(t, []string{"project:region:a?port=5002"}, pod.Spec.InitContainers[0].Args)
	assert.Equal(t, "9802", variables(pod.Spec.InitContainers[0])["CSQL_PROXY_HTTP_PORT"])
	assert.Equal(t, "9803", variables(pod.Spec.InitContainers[1])["CSQL_PROXY_HTTP_PORT"])
	assert.Equal(t, "http://localhost:9091/quitquitquit http://localhost:9092/quitquitquit", variables(pod.Spec.Containers[0])["CSQL_PROXY_QUIT_URLS"])
}

func TestRefusalsNameBothClaimants(t *testing.T) {
	healthOn := func(name string, port int32) *cloudsqlv1.AuthProxyWorkload {
		proxy := podProxy(name)
		proxy.Spec.AuthProxyContainer.Telemetry = &cloudsqlv1.Telemetry{HTTPPort: &port}
		return proxy
	}
	custom := podProxy("a")
	custom.Spec.AuthProxyContainer.Container = &corev1.Container{Image: "own", VolumeMounts: []corev1.VolumeMount{{Name: "keys", MountPath: "/keys"}}}
	listens := func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8080}} }

	for name, c := range map[string]struct {
		resources []*cloudsqlv1.AuthProxyWorkload
		change    func(*corev1.Pod)
		want      string
	}{
		"instance port against the application": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a", onPort(8080))}, listens,
			"PortConflict: port 8080 is claimed by both container app and AuthProxyWorkload a (instance p:r:fixed)",
		},
		"health port against the application": {
			[]*cloudsqlv1.AuthProxyWorkload{healthOn("a", 8080)}, listens,
			"PortConflict: port 8080 is claimed by both container app and AuthProxyWorkload a (health checks)",
		},
		"two resources on one port": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("b", onPort(6000)), healthOn("a", 6000)}, nil,
			"PortConflict: port 6000 is claimed by both AuthProxyWorkload a (health checks) and AuthProxyWorkload b (instance p:r:fixed)",
		},
		"one variable with two values": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("b"), podProxy("a")}, nil,
			`EnvVarConflict: variable DB_PORT is set to "5000" by AuthProxyWorkload a and to "5001" by AuthProxyWorkload b`,
		},
		"a variable that would reconfigure the proxy": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a", cloudsqlv1.Instance{ConnectionString: "p:r:i", PortEnvName: "CSQL_PROXY_HTTP_PORT"})}, nil,
			"EnvVarConflict: variable CSQL_PROXY_HTTP_PORT",
		},
		"two resources on one socket": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a", onSocket("/csql/db")), podProxy("b", onSocket("/csql/db"))}, nil,
			"VolumeConflict: socket /csql/db is claimed by both AuthProxyWorkload a and AuthProxyWorkload b",
		},
		"a socket in a Secret's directory": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a", onSocket("/etc/tls/db"))}, func(pod *corev1.Pod) { fixture.MountSecret(&pod.Spec, "tls") },
			"VolumeConflict: directory /etc/tls is claimed by both container app (volume tls) and AuthProxyWorkload a",
		},
		"a custom container's volume is missing": {
			[]*cloudsqlv1.AuthProxyWorkload{custom}, nil, "the container of AuthProxyWorkload a mounts volume keys, which the pod does not have",
		},
		"Windows by spec.os": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a")}, func(pod *corev1.Pod) { pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} },
			"UnsupportedOS: AuthProxyWorkload a selects this pod, which runs on Windows",
		},
		"Windows by node selector": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a")}, func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "windows"} },
			"runs on Windows",
		},
		"a resource that was stored invalid": {
			[]*cloudsqlv1.AuthProxyWorkload{podProxy("a", cloudsqlv1.Instance{ConnectionString: "p:r:i"})}, nil,
			"AuthProxyWorkload a selects this pod but is invalid: spec.instances[0]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := webPod()
			if c.change != nil {
				c.change(pod)
			}
			assert.Contains(t, newServer(c.resources...).refusal(t, pod), c.want)
		})
	}
}

func TestSocketDirectoryIsSharedByAllContainers(t *testing.T) {
	second := cloudsqlv1.Instance{ConnectionString: "p:r:j", UnixSocketPath: "/csql/other"}
	pod := newServer(podProxy("db", onSocket("/csql/main"), second)).inject(t, webPod())
	require.Len(t, pod.Spec.Volumes, 1)
	assert.NotNil(t, pod.Spec.Volumes[0].EmptyDir)
	for _, container := range []corev1.Container{pod.Spec.InitContainers[0], pod.Spec.Containers[0]} {
		assert.Equal(t, []corev1.VolumeMount{{Name: "csql-db-unix-p-r-i", MountPath: "/csql"}}, container.VolumeMounts)
	}
	assert.Equal(t, "/csql/main", variables(pod.Spec.Containers[0])["DB_SOCKET"])
}

func TestAnEmptyDirOnTheSocketDirectoryIsReused(t *testing.T) {
	pod := webPod()
	pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "scratch", MountPath: "/tmp/"}}
	injected := newServer(podProxy("db", onSocket("/tmp/db"))).inject(t, pod)
	assert.Equal(t, pod.Spec.Volumes, injected.Spec.Volumes)
	assert.Equal(t, pod.Spec.Containers[0].VolumeMounts, injected.Spec.Containers[0].VolumeMounts)
	assert.Equal(t, []corev1.VolumeMount{{Name: "scratch", MountPath: "/tmp"}}, injected.Spec.InitContainers[0].VolumeMounts)
}

func TestVariablesAreOverwrittenInPlaceOrPutBeforeTheirUse(t *testing.T) {
	pod := webPod()
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "FIRST"}, {Name: "URL", Value: "db://$(DB_HOST)"}, fixture.FromSecret("DB_PORT", "old", "port")}
	assert.Equal(t, []corev1.EnvVar{
		{Name: "FIRST"}, {Name: "DB_HOST", Value: "127.0.0.1"}, {Name: "URL", Value: "db://$(DB_HOST)"}, {Name: "DB_PORT", Value: "5000"},
		{Name: "CSQL_PROXY_QUIT_URLS", Value: "http://localhost:9091/quitquitquit"},
	}, newServer(podProxy("db")).inject(t, pod).Spec.Containers[0].Env)
}

func TestProxyGetsAUserOnlyInARootPod(t *testing.T) {
	s := newServer(podProxy("db"))
	for user, want := range map[int64]*int64{0: new(int64(65532)), 1000: nil} {
		pod := webPod()
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: &user}
		assert.Equal(t, want, s.inject(t, pod).Spec.InitContainers[0].SecurityContext.RunAsUser)
	}
}

func TestProxyDrawsOnAPodLevelBudget(t *testing.T) {
	pod := webPod()
	pod.Spec.Resources = &corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")}}
	requests := newServer(podProxy("db")).inject(t, pod).Spec.InitContainers[0].Resources.Requests
	assert.Equal(t, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}, requests)
}

func TestGracePeriodCoversTheSigtermDelays(t *testing.T) {
	proxy := podProxy("db")
	proxy.Spec.AuthProxyContainer.MinSigtermDelay, proxy.Spec.AuthProxyContainer.MaxSigtermDelay = new(int64(10)), new(int64(60))
	for given, want := range map[int64]int64{30: 75, 600: 600} {
		pod := webPod()
		pod.Spec.TerminationGracePeriodSeconds = &given
		assert.Equal(t, want, *newServer(proxy).inject(t, pod).Spec.TerminationGracePeriodSeconds)
	}
}

func TestCustomContainerBecomesANativeSidecar(t *testing.T) {
	proxy := podProxy("db")
	proxy.Spec.AuthProxyContainer.Container = &corev1.Container{Name: "mine", Image: "own", Args: []string{"--verbatim"}}
	pod := newServer(proxy).inject(t, webPod())
	assert.Equal(t, []corev1.Container{{Name: "csql-shop-db", Image: "own", Args: []string{"--verbatim"}, RestartPolicy: always}}, pod.Spec.InitContainers)
	assert.Empty(t, pod.Spec.Containers[0].Env)
}

func TestUnknownFieldsAndEphemeralContainersSurvive(t *testing.T) {
	const future, ephemeral = `"fromTheFuture":{"a":[1]}`, `"ephemeralContainers":[{"name":"debug"}]`
	pod := `{"metadata":{"name":"web"},"spec":{` + future + `,` + ephemeral + `,"containers":[{"name":"app",` + future + `,"env":[{"name":"A",` + future + `}]}]}}`
	patched := string(newServer(podProxy("db")).admitJSON(t, []byte(pod)).JSON)
	assert.Contains(t, patched, "csql-shop-db")
	assert.Equal(t, 3, strings.Count(patched, future))
	assert.Contains(t, patched, ephemeral)
}

func TestSecondPassKeepsOtherWebhooksChanges(t *testing.T) {
	s := newServer(podProxy("db"))
	pod := s.inject(t, webPod())
	proxy := &pod.Spec.InitContainers[0]
	proxy.Image, proxy.Args = "mirror.example.com/proxy", append(proxy.Args, "--extra")
	proxy.Env = append(proxy.Env, corev1.EnvVar{Name: "HTTPS_PROXY", Value: "egress"})
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "added-later"})

	again := s.inject(t, pod)
	assert.Equal(t, pod.Spec.InitContainers, again.Spec.InitContainers)
	assert.Equal(t, "5000", variables(again.Spec.Containers[1])["DB_PORT"])
}

func TestSecondPassGivesUpAPortThatALaterContainerDeclares(t *testing.T) {
	s := newServer(podProxy("db"))
	pod := s.inject(t, webPod())
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "added-later", Ports: []corev1.ContainerPort{{ContainerPort: 5000}}})
	pod = s.inject(t, pod)
	assert.Equal(t, []string{"project:region:db?port=5001"}, pod.Spec.InitContainers[0].Args)
	assert.Equal(t, "5001", variables(pod.Spec.Containers[0])["DB_PORT"])
}

func TestCopyOfAPodIsNotInjectedTwice(t *testing.T) {
	proxy := podProxy("db", onSocket("/csql/db"))
	s := newServer(proxy)
	original := s.inject(t, webPod())
	debugCopy := original.DeepCopy()
	debugCopy.Annotations = nil
	assert.Equal(t, original, s.inject(t, debugCopy))

	newer := proxy.DeepCopy()
	newer.Generation, newer.Spec.AuthProxyContainer.Image = 2, "newer"
	s.store(newer)
	restored := s.inject(t, original)
	require.Len(t, restored.Spec.InitContainers, 1)
	assert.Equal(t, "newer", restored.Spec.InitContainers[0].Image)
}

func TestTerminatingResourceIsSkipped(t *testing.T) {
	proxy := podProxy("db")
	proxy.DeletionTimestamp = new(metav1.Now())
	assert.Empty(t, newServer(proxy).admit(t, webPod()).Patch)
}
