package integration

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const (
	operator    = "cloud-sql-proxy-operator"
	proxyCRD    = "authproxyworkloads.cloudsql.cloud.google.com"
	operatorKey = "cloudsql.cloud.google.com/db"
	operatorTag = "1,gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.24.1"
)

// useOperatorsCRD gives the CRD the two traits of Google's that matter: a
// conversion webhook that goes away with the operator, and an enum of kinds in the status.
func (s *scene) useOperatorsCRD() {
	nowhere, err := s.ReserveAddress(s.T.Context())
	require.NoError(s.T, err)
	const kind = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/WorkloadStatus/items/properties/kind"
	output, err := s.kubectl("", "patch", "crd", proxyCRD, "--type=json", "-p", `[
		{"op":"add","path":"`+kind+`/enum","value":["Pod","Deployment","StatefulSet","ReplicaSet","DaemonSet","Job","CronJob"]},
		{"op":"add","path":"/spec/conversion","value":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],"clientConfig":{"url":"https://`+nowhere+`"}}}}]`)
	require.NoError(s.T, err, output)
}

// injectLikeTheOperator stands in for its pod webhook, for the one resource of this test.
func injectLikeTheOperator(_ context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil || pod.Labels[fixture.AppLabel] != "web" {
		return admission.Allowed("")
	}
	return admission.Patched("",
		jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{operatorKey: operatorTag}),
		jsonpatch.NewOperation("add", "/spec/initContainers", []corev1.Container{{
			Name: "csql-" + request.Namespace + "-db", Image: strings.TrimPrefix(operatorTag, "1,"), Args: []string{"project:region:db?port=5000"},
			RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		}}))
}

// runOperator starts the binary at $CLOUD_SQL_OPERATOR, or else the stand-in, and registers it under the operator's names.
func (s *scene) runOperator() (stop func()) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(s.T, err)
	url := "https://127.0.0.1:9443"
	if binary := os.Getenv("CLOUD_SQL_OPERATOR"); binary != "" {
		dir := s.T.TempDir()
		require.NoError(s.T, cert.WriteCert(filepath.Join(dir, "k8s-webhook-server/serving-certs/tls.crt"), certificate))
		require.NoError(s.T, cert.WriteCert(filepath.Join(dir, "k8s-webhook-server/serving-certs/tls.key"), key))
		cmd := exec.CommandContext(s.T.Context(), binary, "--metrics-bind-address=0", "--health-probe-bind-address=0")
		cmd.Env = append(os.Environ(), "TMPDIR="+dir, "KUBECONFIG="+s.Kubeconfig)
		require.NoError(s.T, cmd.Start())
		stop = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	} else {
		pair, err := tls.X509KeyPair(certificate, key)
		require.NoError(s.T, err)
		server := httptest.NewUnstartedServer(http.Handler(&admission.Webhook{Handler: admission.HandlerFunc(injectLikeTheOperator)}))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.StartTLS()
		url, stop = server.URL, server.Close
	}
	s.T.Cleanup(stop)

	s.Create(
		&corev1.Namespace{Name: operator + "-system"},
		&registrationv1.MutatingWebhookConfiguration{Name: operator + "-mutating-webhook-configuration"},
		&registrationv1.ValidatingWebhookConfiguration{Name: operator + "-validating-webhook-configuration"},
		&registrationv1.MutatingWebhookConfiguration{
			Name: operator + "-mutating-core-webhook-configuration",
			Webhooks: []registrationv1.MutatingWebhook{{
				Name: "pods.proxy.cloudsql.google.com", AdmissionReviewVersions: []string{"v1"},
				SideEffects: new(registrationv1.SideEffectClassNone), FailurePolicy: new(registrationv1.Ignore),
				ClientConfig: registrationv1.WebhookClientConfig{URL: new(url + "/mutate-pods"), CABundle: certificate},
				Rules: []registrationv1.RuleWithOperations{{
					Operations: []registrationv1.OperationType{registrationv1.Create},
					APIGroups:  []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				}},
			}},
		})
	return stop
}

// runDocumentedSteps runs the first shell block of the migration guide.
func (s *scene) runDocumentedSteps() {
	guide, err := os.ReadFile("../../docs/migrating.md")
	require.NoError(s.T, err)
	steps := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(guide)
	require.NotNil(s.T, steps)
	cmd := exec.CommandContext(s.T.Context(), "sh", "-ec", string(steps[1]))
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+s.T.TempDir(), "PATH="+filepath.Dir(s.Kubectl)+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	require.NoError(s.T, err, string(output))
}

func TestTakingOverFromGooglesOperator(t *testing.T) {
	s := inOwnCluster(t, controlplane.Options{CRDs: []string{ownerCRDs}})
	s.useOperatorsCRD()
	proxy, deployment := fixture.Proxy(s.NS, "db", "Deployment", "web"), fixture.Deployment(s.NS, "web", 0)
	proxy.Finalizers, deployment.Spec.Template.Annotations = []string{cloudsqlv1.Finalizer}, map[string]string{operatorKey: operatorTag}
	s.Create(proxy, deployment)
	stopOperator := s.runOperator()
	s.Eventually(func(c *assert.CollectT) {
		probe := fixture.Pod(s.NS, "web")
		probe.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", UID: deployment.UID}}
		require.NoError(c, s.Client.Create(t.Context(), probe, client.DryRunAll))
		assert.True(c, injected(*probe))
	})
	s.Patch(deployment, `{"spec":{"replicas":2}}`)
	s.staysPut(s.waitPods("web", 2, running, injected))

	t.Log("while both run, a new pod gets one sidecar")
	s.start()
	s.Patch(deployment, `{"spec":{"replicas":3}}`)
	pods := s.waitPods("web", 3, running, func(pod corev1.Pod) bool { return len(pod.Spec.InitContainers) == 1 })
	s.staysPut(pods)

	t.Log("the operator's CRD does for custom kinds too")
	stopOperator()
	custom := fixture.Proxy(s.NS, "custom", "Rollout", "canary")
	s.Create(custom)
	s.createRollout("canary", nil)
	s.waitStatus(custom, finished, "/canary UpToDate")

	s.runDocumentedSteps()
	uid := proxy.UID
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	assert.Equal(t, uid, proxy.UID)
	s.staysPut(pods)
	assert.Zero(t, s.rollouts("web"))
	crd := &apiextensionsv1.CustomResourceDefinition{Name: proxyCRD}
	require.NoError(t, s.Refresh(crd))
	assert.Equal(t, apiextensionsv1.NoneConverter, crd.Spec.Conversion.Strategy)

	s.Patch(proxy, newImage)
	s.waitReplaced(pods, hasNewImage)
}
