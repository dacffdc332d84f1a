package install_test

import (
	"context"
	"crypto/x509"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

const propagationDelay = 500 * time.Millisecond

// replicas are two managers behind one address.
type replicas struct {
	fixture
	*controlplane.Balancer
	managers []*controlplane.Manager
}

// startReplicas launches both at once, so that they race to create everything.
func (f fixture) startReplicas(args ...string) *replicas {
	balancer, err := f.NewBalancer(f.T.Context())
	require.NoError(f.T, err)
	r := &replicas{fixture: f, Balancer: balancer}
	for range 2 {
		r.managers = append(r.managers, f.unstarted(controlplane.ManagerOptions{
			WebhookURL: balancer.URL,
			Args:       append([]string{"--leader-elect", "--shutdown-delay=1s", "--cert-propagation-delay=" + propagationDelay.String()}, args...),
		}))
	}
	for _, m := range r.managers {
		require.NoError(f.T, m.Launch())
	}
	for _, m := range r.managers {
		require.NoError(f.T, m.WaitReady(f.T.Context()))
		r.SetEndpoint(m, true)
	}
	return r
}

// roll replaces the replicas one at a time, adding flags.
func (r *replicas) roll(args ...string) {
	for _, m := range r.managers {
		r.SetEndpoint(m, false)
		m.Options.Args = append(m.Options.Args, args...)
		require.NoError(r.T, m.Restart(r.T.Context()))
		r.SetEndpoint(m, true)
	}
}

// served returns the certificate that every ready replica presents, or fails.
func (r *replicas) served(t require.TestingT) *x509.Certificate {
	caBundle := r.mutating(t).Webhooks[0].ClientConfig.CABundle
	var common *x509.Certificate
	for _, address := range r.Endpoints() {
		certificate, err := controlplane.Handshake(r.T.Context(), address, caBundle)
		require.NoError(t, err)
		require.True(t, common == nil || common.Equal(certificate), "the replicas serve different certificates")
		common = certificate
	}
	return common
}

// keepAdmitting fails the test if, from now on, a pod does not get its sidecar
// or a ready replica presents a certificate that a slow API server would refuse.
func (r *replicas) keepAdmitting() {
	namespace := r.namespaceWithResource()
	r.waitClosed(namespace)
	r.Eventually(func(c *assert.CollectT) { assert.NoError(c, r.admitWithSidecar(namespace)) })

	ctx := context.WithoutCancel(r.T.Context())
	r.repeat(0, func() error { return r.admitWithSidecar(namespace) })
	// These overlap, so that every moment lies between some read and its handshake.
	for i := range 3 {
		r.repeat(time.Duration(i)*propagationDelay/6, func() error { return r.handshakeLate(ctx) })
	}
}

// repeat runs check in the background until it fails or the test ends.
func (f fixture) repeat(after time.Duration, check func() error) {
	var rounds int
	var failure error
	var done sync.WaitGroup
	done.Go(func() {
		for time.Sleep(after); failure == nil && f.T.Context().Err() == nil; rounds++ {
			failure = check()
			time.Sleep(10 * time.Millisecond)
		}
	})
	f.T.Cleanup(func() {
		done.Wait()
		assert.NoError(f.T, failure)
		assert.Positive(f.T, rounds)
	})
}

func (f fixture) admitWithSidecar(namespace string) error {
	admitted, err := f.admit(namespace)
	if err == nil && len(admitted.Spec.InitContainers) == 0 {
		return fmt.Errorf("a pod in %s was admitted without its sidecar", namespace)
	}
	return err
}

// handshakeLate uses a caBundle that is a little old. The API server here would
// hide a premature switch, as it hears of changes at once and reuses connections.
func (r *replicas) handshakeLate(ctx context.Context) error {
	began := time.Now()
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := r.Client.Get(ctx, client.ObjectKey{Name: install.Name}, &configuration); err != nil {
		return err
	}
	time.Sleep(propagationDelay / 2)
	for _, address := range r.Endpoints() {
		_, err := controlplane.Handshake(ctx, address, configuration.Webhooks[0].ClientConfig.CABundle)
		// Nothing is promised to a client that is further behind than the delay.
		if err != nil && time.Since(began) < propagationDelay {
			return fmt.Errorf("handshake with %s: %w", address, err)
		}
	}
	return nil
}
