package install_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

func (f fixture) waitRefused(namespace string) {
	f.T.Helper()
	f.Eventually(func(c *assert.CollectT) {
		_, err := f.admit(namespace)
		assert.ErrorContains(c, err, `failed calling webhook "closed`)
	})
}

// holdLease keeps any manager from being elected.
func (f fixture) holdLease() {
	require.NoError(f.T, f.CreateNamespace(f.T.Context(), system))
	require.NoError(f.T, f.Client.Create(f.T.Context(), &coordinationv1.Lease{
		ObjectMeta: inSystem(install.Name),
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600))},
	}))
}

func TestAnOutageBlocksOnlyNamespacesWithAResource(t *testing.T) {
	f := newFixture(t)
	m := f.manager()
	require.NoError(t, f.CreateNamespace(t.Context(), metav1.NamespaceSystem))
	require.NoError(t, f.Client.Create(t.Context(), proxyResource(metav1.NamespaceSystem)), "ready means that the validator answers")
	emptied, closed := f.namespaceWithResource(), f.namespaceWithResource()
	f.waitClosed(emptied)
	require.NoError(t, f.Client.Delete(t.Context(), proxyResource(emptied)))
	f.Eventually(func(c *assert.CollectT) { assert.False(c, f.isClosed(c, emptied)) })
	f.waitClosed(closed)
	prefix := closed[:len(closed)-1]
	require.NoError(t, f.CreateNamespace(t.Context(), prefix))

	m.Kill()
	f.waitRefused(closed)
	for _, namespace := range []string{emptied, prefix, metav1.NamespaceSystem, system} {
		f.Eventually(func(c *assert.CollectT) {
			_, err := f.admit(namespace)
			assert.NoError(c, err, namespace)
		})
	}
	mirror := pod(closed)
	mirror.Annotations, mirror.Spec.NodeName = map[string]string{corev1.MirrorPodAnnotationKey: "1"}, "node"
	assert.NoError(t, f.Client.Create(t.Context(), mirror, client.DryRunAll))

	const unreachable = "failed calling webhook"
	assert.ErrorContains(t, f.Client.Create(t.Context(), proxyResource(emptied)), unreachable)
	assert.ErrorContains(t, f.Client.Patch(t.Context(), proxyResource(closed), controlplane.Merge(`{"spec":{"workloadSelector":{"name":"other"}}}`)), unreachable)
	assert.NoError(t, f.Client.Patch(t.Context(), proxyResource(closed), controlplane.Merge(`{"metadata":{"finalizers":null,"labels":{"a":"b"}}}`)))
}

func TestTamperingIsRepairedWithoutALeader(t *testing.T) {
	f := newFixture(t)
	f.holdLease()
	m := f.manager("--leader-elect")
	f.waitClosed(f.namespaceWithResource())
	mutating, validating := f.mutating(t), f.validating(t)
	repaired := func(c *assert.CollectT) {
		assert.NoError(t, m.Ready(t.Context()), "a replica that was ready stays so")
		assert.ElementsMatch(c, mutating.Webhooks, f.mutating(c).Webhooks)
		assert.Equal(c, validating.Webhooks, f.validating(c).Webhooks)
	}

	for _, patch := range []string{
		`[{"op":"remove","path":"/webhooks/1"}]`,
		`[{"op":"replace","path":"/webhooks/1/failurePolicy","value":"Ignore"}]`,
		`[{"op":"remove","path":"/webhooks/0/matchConditions"}]`,
		`[{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"eA=="}]`,
		`[{"op":"remove","path":"/webhooks"}]`,
	} {
		require.NoError(t, f.Client.Patch(t.Context(), mutating.DeepCopy(), client.RawPatch(types.JSONPatchType, []byte(patch))))
		f.Eventually(repaired)
	}
	require.NoError(t, f.Client.Delete(t.Context(), mutating))
	require.NoError(t, f.Client.Delete(t.Context(), validating))
	f.Eventually(repaired)
}

func TestManagersWithTheirOwnURLsFollowTheLeader(t *testing.T) {
	f := newFixture(t)
	registered := func(m *controlplane.Manager) func(*assert.CollectT) {
		return func(c *assert.CollectT) {
			assert.Equal(c, m.WebhookURL()+install.PodWebhookPath, *f.mutating(c).Webhooks[0].ClientConfig.URL)
		}
	}
	leader, follower := f.manager("--leader-elect"), f.manager("--leader-elect")
	f.waitQuiet()
	f.Eventually(registered(leader))
	require.NoError(t, leader.Stop())
	f.Eventually(registered(follower))
}

func TestTurningAuthProxyOffRemovesItsWebhooks(t *testing.T) {
	f := newFixture(t)
	m := f.manager()
	f.waitClosed(f.namespaceWithResource())

	m.Options.Args = []string{"--features=config-hash"}
	require.NoError(t, m.Restart(t.Context()))
	f.Eventually(func(c *assert.CollectT) { assert.Len(c, f.mutating(c).Webhooks, 1) })
	err := f.Client.Get(t.Context(), client.ObjectKey{Name: install.Name}, &admissionv1.ValidatingWebhookConfiguration{})
	assert.True(t, apierrors.IsNotFound(err), err)
}

// This has a control plane of its own, as it leaves too much behind.
func TestMoreClosedNamespacesThanOneExpressionHolds(t *testing.T) {
	t.Parallel()
	f := on(t, controlplane.New(t, controlplane.Options{}))
	const count = 1600 // their names take over 100,000 characters
	name := func(i int) string { return fmt.Sprintf("%s%04d", strings.Repeat("n", 59), i) }
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range count {
		creating.Go(func() error {
			if err := f.Client.Create(t.Context(), &corev1.Namespace{Name: name(i)}); err != nil {
				return err
			}
			return f.Client.Create(t.Context(), proxyResource(name(i)))
		})
	}
	require.NoError(t, creating.Wait())

	// Without the Lease the manager spares the test 1,600 status updates.
	f.holdLease()
	m := f.manager("--leader-elect")
	ends := []string{name(0), name(count - 1)}
	for _, namespace := range ends {
		require.NoError(t, f.CreateNamespace(t.Context(), namespace))
		assert.NoError(t, f.admitWithSidecar(namespace))
	}
	m.Kill()
	for _, namespace := range ends {
		f.waitRefused(namespace)
	}
	_, err := f.admit(metav1.NamespaceDefault)
	assert.NoError(t, err)
}

func TestWithoutCRDs(t *testing.T) {
	t.Parallel()
	f := on(t, controlplane.New(t, controlplane.Options{}))
	crd := &apiextensionsv1.CustomResourceDefinition{Name: "authproxyworkloads.cloudsql.cloud.google.com"}
	for _, crd := range []client.Object{crd, &apiextensionsv1.CustomResourceDefinition{Name: "authproxies.podfitter.dev"}} {
		require.NoError(t, f.Client.Delete(t.Context(), crd))
		f.Eventually(func(c *assert.CollectT) {
			assert.True(c, apierrors.IsNotFound(f.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd)))
		})
	}

	m := f.unstarted(controlplane.ManagerOptions{})
	assert.ErrorContains(t, m.Start(t.Context()), "`podfitter crds "+crd.Name+" | kubectl apply --server-side -f -`")
	m.Options.Args = []string{"--features=config-hash", "--cert-source=cert-manager"}
	assert.ErrorContains(t, m.Start(t.Context()), "cert-manager is not installed")
	m.Options.Args = []string{"--features=config-hash", "--system-namespace=made-on-demand"}
	require.NoError(t, m.Start(t.Context()))

	out, err := f.podfitter("uninstall", "--system-namespace=made-on-demand")
	require.NoError(t, err)
	assert.Contains(t, out, "Deleted Secret made-on-demand/"+install.ServingSecret)

	f.helm("install", install.Name, chart, "--set=certSource=self-signed")
	assert.NoError(t, f.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd), "the chart installs a CRD that is absent")
	f.helm("uninstall", install.Name, "--no-hooks")
	require.NoError(t, f.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd))
	assert.Nil(t, crd.DeletionTimestamp)
}
