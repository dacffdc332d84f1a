//go:build e2e

package e2e

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/install"
)

const podfitterDeployment = "deployment/" + install.Name

var errNoSidecar = errors.New("the pod was admitted without its sidecar")

func testOutage(t *testing.T, c *cluster) {
	ctx := t.Context()
	c.applyProbeResource(t)

	c.kubectl(t, "scale", "--namespace", system, podfitterDeployment, "--replicas=0")
	c.rolledOut(t, system, install.Name)
	assert.ErrorContains(t, c.Create(ctx, probePod(legacy), client.DryRunAll), "failed calling webhook")
	assert.NoError(t, c.Create(ctx, probePod(plain), client.DryRunAll))

	c.kubectl(t, "scale", "--namespace", system, podfitterDeployment, "--replicas=2")
	c.rolledOut(t, system, install.Name)
	eventually(t, func(t *assert.CollectT) { assert.NoError(t, c.probeInjection(ctx)) })
}

func testRollingRestart(t *testing.T, c *cluster) {
	c.assertReplacedWithoutFailedAdmission(t, func() {
		c.kubectl(t, "rollout", "restart", "--namespace", system, podfitterDeployment)
	})
}

func testUpgrade(t *testing.T, c *cluster) {
	var before, after admissionregistrationv1.MutatingWebhookConfiguration
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: install.Name}, &before))
	var policies []admissionregistrationv1.FailurePolicyType
	for _, webhook := range before.Webhooks {
		require.NotEmpty(t, webhook.ClientConfig.CABundle, webhook.Name)
		policies = append(policies, *webhook.FailurePolicy)
	}
	require.Contains(t, policies, admissionregistrationv1.Fail)

	c.assertReplacedWithoutFailedAdmission(t, func() {
		c.helm(t, "upgrade", install.Name, chart, "--reuse-values", "--set", "image.tag="+upgradeTag)
	})

	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: install.Name}, &after))
	assert.Equal(t, before.Webhooks, after.Webhooks)
	assert.Equal(t, before.Generation, after.Generation, "the webhooks were changed and then repaired")
}

func testUninstall(t *testing.T, c *cluster) {
	ctx := t.Context()
	podsBefore := uids(c.rolledOut(t, restricted, "tcp"))
	var before, after cloudsqlv1.AuthProxyWorkloadList
	require.NoError(t, c.List(ctx, &before))
	require.NotEmpty(t, before.Items[0].Finalizers)

	c.helm(t, "uninstall", install.Name)

	assert.Empty(t, c.kubectl(t, "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=name"))
	assert.Equal(t, podsBefore, uids(c.rolledOut(t, restricted, "tcp")))
	require.NoError(t, c.List(ctx, &after))
	assert.Len(t, after.Items, len(before.Items))
	for _, resource := range after.Items {
		assert.Empty(t, resource.Finalizers, resource.Name)
		assert.Nil(t, resource.DeletionTimestamp, resource.Name)
	}
	assert.NoError(t, c.Create(ctx, probePod(legacy)))
	c.kubectl(t, "delete", "namespace", legacy, timeoutFlag)
}

// assertReplacedWithoutFailedAdmission keeps creating pods that need a sidecar, from before
// the rollout of podfitter is started until the last of its old pods is gone.
func (c *cluster) assertReplacedWithoutFailedAdmission(t *testing.T, startRollout func()) {
	t.Helper()
	old := uids(c.rolledOut(t, system, install.Name))

	var (
		results []error
		probing sync.WaitGroup
	)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	probing.Go(func() {
		// The request has the test's context, so that stopping does not fail the last one.
		wait.Until(func() { results = append(results, c.probeInjection(t.Context())) }, 20*time.Millisecond, ctx.Done())
	})
	startRollout()
	replacements := uids(c.rolledOut(t, system, install.Name))
	stop()
	probing.Wait()

	for _, uid := range old {
		assert.NotContains(t, replacements, uid)
	}
	require.NotEmpty(t, results)
	assert.NoError(t, errors.Join(results...))
	t.Logf("%d admissions", len(results))
}

func (c *cluster) applyProbeResource(t *testing.T) {
	t.Helper()
	c.apply(t, legacy, "probe.yaml")
	c.kubectl(t, "wait", "--namespace", legacy, "authproxyworkload/probe", "--for=condition=UpToDate", timeoutFlag)
}

func (c *cluster) probeInjection(ctx context.Context) error {
	pod := probePod(legacy)
	if err := c.Create(ctx, pod, client.DryRunAll); err != nil {
		return err
	}
	if len(pod.Spec.InitContainers) == 0 {
		return errNoSidecar
	}
	return nil
}

// probePod is the pod that testdata/probe.yaml selects.
func probePod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: namespace, Name: "probe",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image("app"), Args: []string{"-stay"}}}},
	}
}
