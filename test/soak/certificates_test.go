//go:build soak

package soak

import (
	"crypto/x509"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

var servingSecret = client.ObjectKey{Namespace: install.DefaultSystemNamespace, Name: install.ServingSecret}

// rotateLeaf stores a leaf that is due for renewal, as time would.
func (r *run) rotateLeaf() error {
	return r.replaceCertificate(r.editState(func(state *certs.State) (err error) {
		state.Serving, err = certs.Issue(state.Authority, install.Name, state.Serving.Hosts(), time.Now(), time.Hour)
		return err
	}))
}

// rotateAuthority takes the CA's key away, which starts the rotation that its old age would.
func (r *run) rotateAuthority() error {
	return r.replaceCertificate(r.editState(func(state *certs.State) error {
		state.Authority = nil
		return nil
	}))
}

func (r *run) deleteServingSecret() error {
	return r.replaceCertificate(func(secret *corev1.Secret) error { return r.Client.Delete(r.ctx, secret) })
}

func (r *run) editState(edit func(*certs.State) error) func(*corev1.Secret) error {
	return func(secret *corev1.Secret) error {
		state := certs.Decode(secret.Data)
		if err := edit(&state); err != nil {
			return err
		}
		secret.Data = state.Encode()
		return r.Client.Update(r.ctx, secret)
	}
}

// replaceCertificate returns once both replicas serve a new, long-lived certificate.
// The old root's retirement overlaps the next faults.
func (r *run) replaceCertificate(cause func(*corev1.Secret) error) error {
	var old *x509.Certificate
	err := r.eventually(func() error {
		var secret corev1.Secret
		if err := r.Client.Get(r.ctx, servingSecret, &secret); err != nil {
			return err
		}
		old = certs.Decode(secret.Data).Serving.Certificate()
		return cause(&secret)
	})
	if err != nil {
		return err
	}
	return r.eventually(func() error {
		configuration, err := r.webhookConfiguration()
		if err != nil {
			return err
		}
		for _, replica := range r.replicas {
			served, err := controlplane.Handshake(r.ctx, replica.WebhookAddress, configuration.Webhooks[0].ClientConfig.CABundle)
			if err != nil {
				return err
			}
			if served.Equal(old) || time.Until(served.NotAfter) < 24*time.Hour {
				return errors.New("a replica still serves the old certificate")
			}
		}
		return nil
	})
}
