package install_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/tools/toolcache"
)

// No Service is routed here, so while the chart is installed these tests create
// nothing that would make the API server call a webhook. test/e2e covers that.

const (
	chart       = "../../config/chart"
	installYAML = "../../config/install.yaml"
)

func (f fixture) tryHelm(args ...string) (string, error) {
	helm, err := toolcache.Helm.Path(f.T.Context())
	require.NoError(f.T, err)
	return f.run(helm, append(args, "--namespace", system)...)
}

func (f fixture) helm(args ...string) string {
	f.T.Helper()
	out, err := f.tryHelm(args...)
	require.NoError(f.T, err)
	return out
}

func (f fixture) installChart(args ...string) {
	f.T.Helper()
	helm, err := toolcache.Helm.Path(f.T.Context())
	require.NoError(f.T, err)
	f.helm(append([]string{"install", install.Name, chart, "--skip-crds"}, args...)...)
	f.T.Cleanup(func() {
		_, err := f.run(helm, "uninstall", install.Name, "--namespace", system, "--no-hooks", "--ignore-not-found")
		assert.NoError(f.T, err)
	})
}

// kubeconfigOf returns a file that acts as one of the chart's ServiceAccounts.
func (f fixture) kubeconfigOf(account string) string {
	request := &authenticationv1.TokenRequest{}
	require.NoError(f.T, f.Client.SubResource("token").Create(f.T.Context(), &corev1.ServiceAccount{ObjectMeta: inSystem(account)}, request))
	config, err := clientcmd.LoadFromFile(f.Kubeconfig)
	require.NoError(f.T, err)
	for _, user := range config.AuthInfos {
		user.Token = request.Status.Token
	}
	path := filepath.Join(f.T.TempDir(), "kubeconfig")
	require.NoError(f.T, clientcmd.WriteToFile(*config, path))
	return path
}

func (f fixture) deployment() *appsv1.Deployment {
	var deployment appsv1.Deployment
	require.NoError(f.T, f.Client.Get(f.T.Context(), client.ObjectKey{Namespace: system, Name: install.Name}, &deployment))
	return &deployment
}

// deployedManager runs the binary with the installed Deployment's flags and identity.
func (f fixture) deployedManager() *controlplane.Manager {
	f.T.Helper()
	spec := f.deployment().Spec.Template.Spec
	return f.manager(slices.Concat(spec.Containers[0].Args[1:],
		[]string{"--webhook-url=", "--shutdown-delay=0", "--kubeconfig=" + f.kubeconfigOf(spec.ServiceAccountName)})...)
}

func (f fixture) allowed(verb, group, resource, namespace, name string) bool {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + system + ":" + install.Name,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: resource, Namespace: namespace, Name: name},
	}}
	require.NoError(f.T, f.Client.Create(f.T.Context(), review))
	return review.Status.Allowed
}

func TestChartGrantsWhatEachFeatureNeedsAndNoMore(t *testing.T) {
	for _, features := range []string{"auth-proxy,config-hash", "auth-proxy", "config-hash"} {
		for _, scope := range []string{"all namespaces", "one namespace"} {
			t.Run(features+" in "+scope, func(t *testing.T) {
				f := newFixture(t)
				served, other := f.namespaceWithResource(), f.namespaceWithResource()
				proxy, hash, everywhere := strings.Contains(features, "auth-proxy"), strings.Contains(features, "config-hash"), scope == "all namespaces"
				values := []string{"--set=features={" + features + "}"}
				if !everywhere {
					values = append(values, "--set=certSource=self-signed,namespaces={"+served+"}")
				}
				f.installChart(values...)

				began := time.Now()
				f.deployedManager()
				assert.Equal(t, proxy, f.isClosed(t, served))
				assert.Equal(t, proxy && everywhere, f.isClosed(t, other))
				calls, err := f.APICalls(began)
				require.NoError(t, err)
				assert.NotEmpty(t, calls)
				assert.Empty(t, calls.Forbidden())

				var validators admissionv1.ValidatingWebhookConfigurationList
				require.NoError(t, f.Client.List(t.Context(), &validators))
				assert.Equal(t, proxy, len(validators.Items) > 0)
				assert.Equal(t, proxy, f.allowed("list", "cloudsql.cloud.google.com", "authproxyworkloads", served, ""))
				assert.Equal(t, hash, f.allowed("get", "", "secrets", served, "password"))
				assert.Equal(t, hash, f.allowed("patch", "", "pods", served, "app"))
				assert.Equal(t, everywhere, f.allowed("list", "", "pods", other, ""))
				assert.False(t, f.allowed("create", "", "secrets", served, ""))
				assert.False(t, f.allowed("create", admissionv1.GroupName, "mutatingwebhookconfigurations", "", ""))
				assert.False(t, f.allowed("patch", admissionv1.GroupName, "mutatingwebhookconfigurations", "", "another"))
			})
		}
	}
}

func TestChartShipsTheEntriesThatAManagerWouldRegister(t *testing.T) {
	f := newFixture(t)
	namespaces := f.Namespace(t) + "," + f.Namespace(t)
	entries := func() (admissionv1.MutatingWebhook, admissionv1.ValidatingWebhook) {
		return f.mutating(t).Webhooks[0], f.validating(t).Webhooks[0]
	}
	f.installChart("--set=namespaces={" + namespaces + "}")
	shippedOpen, shippedValidator := entries()

	m := f.manager("--namespaces=" + namespaces)
	open, validator := entries()
	assert.Equal(t, m.WebhookURL()+*shippedOpen.ClientConfig.Service.Path, *open.ClientConfig.URL)
	assert.Equal(t, m.WebhookURL()+*shippedValidator.ClientConfig.Service.Path, *validator.ClientConfig.URL)
	shippedOpen.ClientConfig, shippedValidator.ClientConfig = open.ClientConfig, validator.ClientConfig
	assert.Equal(t, shippedOpen, open)
	assert.Equal(t, shippedValidator, validator)
}

func TestUpgradesKeepWhatPodfitterAdded(t *testing.T) {
	// Helm 3 merges on the client.
	for _, method := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(method, func(t *testing.T) {
			f := newFixture(t)
			namespace := f.namespaceWithResource()
			f.installChart(method, "--set=certSource=self-signed")
			f.deployedManager().Kill()
			roots := f.roots(t)
			require.NotEmpty(t, roots)

			f.helm("upgrade", install.Name, chart, method, "--reuse-values", "--set=namespaces={"+namespace+"}")
			assert.True(t, f.isClosed(t, namespace))
			for _, entry := range f.mutating(t).Webhooks {
				assert.Equal(t, roots.PEM(), entry.ClientConfig.CABundle)
				if entry.Name == openEntry {
					assert.Len(t, entry.MatchConditions, 3)
				}
			}
		})
	}
}

func TestInstallYAML(t *testing.T) {
	f := newFixture(t)
	namespace := f.namespaceWithResource()
	f.kubectl("apply", "-f", installYAML)
	t.Cleanup(func() {
		f.kubectl("delete", "--ignore-not-found", "--wait=false", "-f", installYAML, "-l", "app.kubernetes.io/name=podfitter")
	})
	m := f.deployedManager()
	intact := f.mutating(t).Webhooks
	require.Len(t, intact, 2)

	for _, verb := range []string{"apply", "replace"} {
		f.kubectl(verb, "-f", installYAML)
		f.Eventually(func(c *assert.CollectT) {
			assert.ElementsMatch(c, intact, f.mutating(c).Webhooks)
			assert.NotEmpty(c, f.validating(c).Webhooks[0].ClientConfig.CABundle)
		})
	}

	t.Log("Rewriting namespaceSelector, as AKS does")
	const selector = `"namespaceSelector":{"matchLabels":{"managed":"no"}}`
	rewritten := f.mutating(t)
	require.NoError(t, f.Client.Patch(t.Context(), rewritten, client.RawPatch(types.StrategicMergePatchType,
		[]byte(`{"webhooks":[{"name":"`+openEntry+`",`+selector+`},{"name":"`+closedEntry+`",`+selector+`}]}`))))
	f.waitQuiet()
	assert.Equal(t, rewritten.ResourceVersion, f.mutating(t).ResourceVersion)
	assert.True(t, f.isClosed(t, namespace))

	t.Log("Deleting the configuration, as an uninstall does")
	began := time.Now()
	require.NoError(t, f.Client.Delete(t.Context(), rewritten))
	f.Eventually(func(c *assert.CollectT) { assert.Contains(c, m.Logs(), "The webhook configuration is missing") })
	calls, err := f.APICalls(began)
	require.NoError(t, err)
	assert.Empty(t, calls.To("mutatingwebhookconfigurations").Writes())
	assert.NoError(t, m.Ready(t.Context()))
}

func TestAManagerIsNotReadyUntilItIsRegistered(t *testing.T) {
	f := newFixture(t)
	m := f.unstarted(controlplane.ManagerOptions{Args: []string{"--webhook-url="}})
	require.NoError(t, m.Launch())
	f.Eventually(func(c *assert.CollectT) { assert.Contains(c, m.Logs(), "The webhook configuration is missing") })
	assert.Error(t, m.Ready(t.Context()))

	f.installChart("--set=certSource=self-signed")
	require.NoError(t, m.WaitReady(t.Context()))
	assert.NotEmpty(t, f.roots(t))
}

func TestChartPodsMeetTheRestrictedStandard(t *testing.T) {
	f := newFixture(t)
	restricted := &corev1.Namespace{Name: f.Namespace(t)}
	require.NoError(t, f.Client.Patch(t.Context(), restricted, controlplane.Merge(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)))

	rendered := f.helm("template", install.Name, chart, "--set=priorityClassName=system-cluster-critical",
		"--set=imagePullSecrets[0].name=registry,tolerations[0].operator=Exists,podLabels.team=a,podAnnotations.note=b")
	templates := podTemplates(t, rendered)
	require.Len(t, templates, 2)
	for _, template := range templates {
		assert.Len(t, template.Spec.Tolerations, 1)
		candidate := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		candidate.Namespace, candidate.Name, candidate.Spec.ServiceAccountName = restricted.Name, "candidate", ""
		assert.NoError(t, f.Client.Create(t.Context(), candidate, client.DryRunAll))
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	f := on(t, shared.Need(t))
	for value, reason := range map[string]string{
		"features={agents}":        "/features/0",
		"certSource=vault":         "/certSource",
		"replica=1":                "replica",
		"ownerKinds[0].resource=*": "/ownerKinds/0",
		"namespaces={kube-system}": "nothing to serve",
	} {
		_, err := f.tryHelm("template", install.Name, chart, "--set", value)
		require.Error(t, err, value)
		_, message, _ := strings.Cut(err.Error(), "Error:")
		assert.Contains(t, message, reason)
	}
}
