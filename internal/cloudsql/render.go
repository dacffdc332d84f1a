package cloudsql

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	k8sresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/sidecar"
)

const settingPrefix = "CSQL_PROXY_"

// render has no preStop hook: the kubelet cannot reach the loopback admin
// server, and a native sidecar is stopped last in any case.
func (c Compiler) render(resource *cloudsqlv1.AuthProxyWorkload, health, admin int32, instancePorts []int32) (corev1.Container, []sidecar.Variable) {
	settings := settingsOf(resource)
	container := corev1.Container{
		Image:           cmp.Or(settings.Image, c.Image),
		ImagePullPolicy: corev1.PullIfNotPresent,
		Env:             c.environment(&settings, health, admin),
		Ports:           []corev1.ContainerPort{{ContainerPort: health, Protocol: corev1.ProtocolTCP}},
		StartupProbe:    probe("/startup", health, 1, 60),
		LivenessProbe:   probe("/liveness", health, 10, 3),
		Resources:       *cmp.Or(settings.Resources, &defaultResources).DeepCopy(),
		SecurityContext: sidecar.SecurityContext(settings.SecurityContext),
	}

	var variables []sidecar.Variable
	share := func(name, value string) {
		if name != "" {
			variables = append(variables, sidecar.Variable{Name: name, Value: sidecar.Literal(value)})
		}
	}
	for _, instance := range resource.Spec.Instances {
		query := url.Values{}
		if instance.UnixSocketPath != "" {
			query.Set("unix-socket-path", instance.UnixSocketPath)
			share(instance.UnixSocketPathEnvName, instance.UnixSocketPath)
		} else {
			number := strconv.Itoa(int(instancePorts[0]))
			instancePorts = instancePorts[1:]
			query.Set("port", number)
			share(instance.HostEnvName, "127.0.0.1")
			share(instance.PortEnvName, number)
		}
		for name, flag := range map[string]*bool{"auto-iam-authn": instance.AutoIAMAuthN, "private-ip": instance.PrivateIP, "psc": instance.PSC} {
			if flag != nil {
				query.Set(name, strconv.FormatBool(*flag))
			}
		}
		container.Args = append(container.Args, instance.ConnectionString+"?"+readablePaths.Replace(query.Encode()))
	}
	quit := sidecar.Variable{Name: settingPrefix + "QUIT_URLS", Value: fmt.Sprintf("http://localhost:%d/quitquitquit", admin), Additive: true}
	return container, append(variables, quit)
}

// readablePaths undoes the escapes that a query does not need and socket paths are full of.
var readablePaths = strings.NewReplacer("%2F", "/", "%3A", ":")

var defaultResources = corev1.ResourceRequirements{Requests: corev1.ResourceList{
	corev1.ResourceCPU:    k8sresource.MustParse("1"),
	corev1.ResourceMemory: k8sresource.MustParse("2Gi"),
}}

func probe(path string, port, periodSeconds, failures int32) *corev1.Probe {
	return &corev1.Probe{
		HTTPGet:          &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)},
		PeriodSeconds:    periodSeconds,
		FailureThreshold: failures,
		TimeoutSeconds:   10,
	}
}

// environment is the proxy's configuration: it reads each flag from a variable.
type environment []corev1.EnvVar

func (e *environment) text(name, value string) {
	if value != "" {
		*e = append(*e, corev1.EnvVar{Name: settingPrefix + name, Value: sidecar.Literal(value)})
	}
}

func (e *environment) flag(name string, on bool) {
	if on {
		e.text(name, "true")
	}
}

func (e *environment) number(name string, value int64, unit string) {
	if value != 0 {
		e.text(name, strconv.FormatInt(value, 10)+unit)
	}
}

func (c Compiler) environment(settings *cloudsqlv1.AuthProxyContainer, health, admin int32) []corev1.EnvVar {
	var env environment
	env.number("HTTP_PORT", int64(health), "")
	env.text("HTTP_ADDRESS", "0.0.0.0")
	env.number("ADMIN_PORT", int64(admin), "")
	env.text("USER_AGENT", c.UserAgent)
	for _, name := range []string{"HEALTH_CHECK", "EXIT_ZERO_ON_SIGTERM", "QUITQUITQUIT", "STRUCTURED_LOGS"} {
		env.flag(name, true)
	}

	env.number("MAX_CONNECTIONS", valueOf(settings.MaxConnections), "")
	env.number("MAX_SIGTERM_DELAY", valueOf(settings.MaxSigtermDelay), "s")
	env.number("MIN_SIGTERM_DELAY", valueOf(settings.MinSigtermDelay), "s")
	env.text("SQLADMIN_API_ENDPOINT", settings.SQLAdminAPIEndpoint)
	env.flag("QUIET", settings.Quiet)
	env.flag("LAZY_REFRESH", settings.RefreshStrategy == cloudsqlv1.RefreshLazy)
	env.text("IMPERSONATE_SERVICE_ACCOUNT", strings.Join(valueOf(settings.Authentication).ImpersonationChain, ","))
	env.flag("DEBUG", slices.Contains(valueOf(settings.AdminServer).EnableAPIs, cloudsqlv1.AdminAPIDebug))

	telemetry := valueOf(settings.Telemetry)
	env.flag("PROMETHEUS", valueOf(telemetry.Prometheus) || telemetry.PrometheusNamespace != nil)
	env.text("PROMETHEUS_NAMESPACE", valueOf(telemetry.PrometheusNamespace))
	env.text("QUOTA_PROJECT", valueOf(telemetry.QuotaProject))
	env.text("TELEMETRY_PROJECT", valueOf(telemetry.TelemetryProject))
	env.text("TELEMETRY_PREFIX", valueOf(telemetry.TelemetryPrefix))
	if rate := telemetry.TelemetrySampleRate; rate != nil {
		env.text("TELEMETRY_SAMPLE_RATE", strconv.Itoa(*rate))
	}
	env.flag("DISABLE_TRACES", valueOf(telemetry.DisableTraces))
	env.flag("DISABLE_METRICS", valueOf(telemetry.DisableMetrics))
	return env
}
