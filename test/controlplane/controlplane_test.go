package controlplane

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const daemonSet = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: agent, image: agent}]
`

const certificate = `
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: example}
spec: {secretName: example, dnsNames: [example.test], issuerRef: {name: self-signed}}
`

// Tests assert that podfitter made no call, or left a pod alone. That means
// something only if calls are recorded and pods do change.
func TestControlPlane(t *testing.T) {
	c := New(t, Options{Kubelet: true, CertManager: true})

	t.Run("pods run and go, unless their status is manual", func(t *testing.T) {
		ctx, namespace := t.Context(), c.Namespace(t)
		manual := &corev1.Pod{
			Namespace: namespace, Name: "manual", Annotations: map[string]string{ManualStatusAnnotation: ""},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		require.NoError(t, c.Client.Create(ctx, manual))
		objects, err := DecodeManifest([]byte(daemonSet))
		require.NoError(t, err)
		require.NoError(t, c.Apply(ctx, namespace, objects...))

		var agent appsv1.DaemonSet
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			require.NoError(t, c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "agent"}, &agent))
			assert.EqualValues(t, 1, agent.Status.NumberReady)
		}, time.Minute, pollInterval)
		require.NoError(t, c.Client.Get(ctx, client.ObjectKeyFromObject(manual), manual))
		assert.Equal(t, corev1.PodPending, manual.Status.Phase)

		require.NoError(t, c.Client.Delete(ctx, &agent))
		require.NoError(t, c.Client.Delete(ctx, manual))
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var pods corev1.PodList
			require.NoError(t, c.Client.List(ctx, &pods, client.InNamespace(namespace)))
			assert.Empty(t, pods.Items)
		}, time.Minute, pollInterval)
	})

	t.Run("cert-manager issues certificates", func(t *testing.T) {
		ctx, namespace := t.Context(), c.Namespace(t)
		objects, err := DecodeManifest([]byte(certificate))
		require.NoError(t, err)
		require.NoError(t, c.Apply(ctx, namespace, objects...))

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var secret corev1.Secret
			require.NoError(t, c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "example"}, &secret))
			assert.NotEmpty(t, secret.Data[corev1.TLSCertKey])
		}, time.Minute, pollInterval)
	})

	t.Run("a manager's calls are limited by RBAC and recorded, and nobody else's", func(t *testing.T) {
		ctx := t.Context()
		manager, err := c.NewManager(ctx, ManagerOptions{})
		require.NoError(t, err)
		config, err := clientcmd.BuildConfigFromFlags("", manager.Kubeconfig)
		require.NoError(t, err)
		api := kubernetes.NewForConfigOrDie(config).CoreV1()

		_, err = api.Pods("default").Get(ctx, "earlier", metav1.GetOptions{})
		require.Error(t, err)
		since := time.Now()
		c.Namespace(t)
		require.Error(t, api.Nodes().Delete(ctx, NodeName, metav1.DeleteOptions{}))

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			calls, err := c.APICalls(since)
			require.NoError(t, err)
			assert.Equal(t, APICalls{{Verb: "delete", Resource: "nodes", Name: NodeName, Code: 403}}, calls)
		}, time.Minute, pollInterval)
	})

	t.Run("a manager restarts on its addresses and can be scraped", func(t *testing.T) {
		ctx := t.Context()
		manager := c.RunManager(t, ManagerOptions{})
		first := manager.PID()
		require.NoError(t, manager.Restart(ctx))
		assert.NotEqual(t, first, manager.PID())

		metrics, err := manager.Metrics(ctx)
		require.NoError(t, err)
		assert.Positive(t, metrics.Sum("rest_client_requests_total", Labels{"method": "GET"}))
		assert.Zero(t, metrics.Sum("rest_client_requests_total", Labels{"method": "TRACE"}))

		manager.Kill()
		assert.Error(t, manager.Ready(ctx))
	})
}
