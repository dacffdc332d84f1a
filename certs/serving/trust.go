package serving

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/install"
)

var errNoCertificate = errors.New("no serving certificate is loaded yet")

// GetCertificate is for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := k.certificate.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errNoCertificate
}

// Roots returns what clients should trust, as last seen. It is empty until there is a certificate.
func (k *Keeper) Roots() certs.Bundle {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.replica.stored.Roots
}

// LiveRoots is Roots as the API server has them now. Reading them before each
// change keeps a lagging replica from taking back what another has published.
func (k *Keeper) LiveRoots(ctx context.Context) (certs.Bundle, error) {
	secret, err := k.secrets.Get(ctx, install.ServingSecret, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", k.stored.key, err)
	}
	if err == nil {
		if state := certs.Decode(secret.Data); state.Roots.Trusts(state.Serving, time.Now()) {
			return state.Roots, nil
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.replica.published.With(k.replica.stored.Roots...), nil
}

// OnChange registers, before the manager starts, a function to call when Roots changes.
func (k *Keeper) OnChange(notify func()) { k.onChange = append(k.onChange, notify) }

// Published tells the Keeper which roots every client has been given.
func (k *Keeper) Published(roots certs.Bundle) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sawPublished && roots.Equal(k.replica.published) {
		return
	}
	k.sawPublished = true
	k.replica.observePublished(roots, time.Now())
	k.poke()
}

// Trusted says why clients would not accept this replica's certificate, if they would not.
func (k *Keeper) Trusted() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.replica.presented == nil:
		return errors.Join(errNoCertificate, k.problem)
	case !k.replica.published.Trusts(k.replica.presented, time.Now()):
		return errors.New("the published caBundle does not trust the serving certificate yet")
	}
	return nil
}
