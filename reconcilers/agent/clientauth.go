package agent

import (
	"context"
	"crypto/x509"
	"slices"

	corev1 "k8s.io/api/core/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// maxClientRootsBytes keeps one client from filling its server's trust bundle.
const maxClientRootsBytes = 16 << 10

// keepClientAuthentication gives the Agent a certificate to present and, if it is the
// server, gathers its clients' CAs. Each client has its own CA, so no key leaves a namespace.
func (p *pass) keepClientAuthentication(ctx context.Context) error {
	if !p.inputs.Server.ClientCertificate {
		return nil
	}
	if name := p.agent.Spec.FleetServerRef.ClientCertificateSecretName; name != "" {
		return p.checkClientCertificate(ctx, name)
	}
	server := p.agent
	if p.server != nil {
		server = p.server.Agent
	}
	if err := p.keepClientCertificate(ctx, server); err != nil || !p.agent.IsServer() {
		return err
	}
	return p.keepClientTrust(ctx)
}

func (p *pass) checkClientCertificate(ctx context.Context, name string) error {
	const field = serverField + ".clientCertificateSecretName"
	data, err := p.userData(ctx, agentv1.ReasonNoCertificate, field, name)
	if err != nil {
		return err
	}
	// Pods mount this Secret as it is.
	pair, err := certs.ParseKeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return holdf(agentv1.ReasonNoCertificate, "%s: Secret %s: %v", field, name, err)
	}
	if usages := pair.Certificate().ExtKeyUsage; len(usages) > 0 && !slices.Contains(usages, x509.ExtKeyUsageClientAuth) && !slices.Contains(usages, x509.ExtKeyUsageAny) {
		return holdf(agentv1.ReasonNoCertificate, "%s: the certificate in Secret %s lacks the usage client auth", field, name)
	}
	if len(clientRoots(data)) == 0 {
		return holdf(agentv1.ReasonNoCertificate, "%s: Secret %s needs the certificate's CA in ca.crt, in at most %d KiB", field, name, maxClientRootsBytes>>10)
	}
	return nil
}

func (p *pass) keepClientCertificate(ctx context.Context, server elasticagent.Agent) error {
	data, err := p.ownedData(ctx, p.agent, elasticagent.ClientSecret)
	if err != nil {
		return err
	}
	stored, name := certs.Decode(data), p.agent.Name+"."+p.agent.Namespace
	state := stored
	if state.Authority, err = p.renewAuthority(stored.Authority, p.agent.Name+"-client"); err != nil {
		return err
	}
	// The certificate lasts as long as its CA, which signs nothing else.
	if state, err = (certs.Signer{Authority: state.Authority, Name: name, Validity: p.Policy.AuthorityValidity}).Renew(state, nil, p.now); err != nil {
		return err
	}
	state, err = p.advance(ctx, stored, state, rotation{
		subject: "The client certificate's CA",
		published: func(list podSource) (string, error) {
			return p.lagging(ctx, list, server, server.ClientTrustMount(), state.Roots)
		},
		switched: func(list podSource) (string, error) { return p.lagging(ctx, list, p.agent, p.agent.ClientMount(), nil) },
	})
	if err != nil {
		return err
	}
	_, err = p.putSecret(ctx, elasticagent.ClientSecret, state.Encode())
	return err
}

func (p *pass) keepClientTrust(ctx context.Context) error {
	own, err := p.ownedData(ctx, p.agent, elasticagent.ClientSecret)
	if err != nil {
		return err
	}
	bundle := p.ownRoots.With(clientRoots(own)...)
	for _, client := range p.clientsOf(keyOf(p.agent)) {
		secret, err := p.secret(ctx, client.Namespace, client.ClientMount().Secret)
		if err != nil {
			return err
		}
		if secret == nil {
			continue
		}
		allowed, err := p.mayUse(ctx, client.Agent, p.agent)
		if err != nil {
			return err
		}
		if allowed {
			bundle = bundle.With(clientRoots(secret.Data)...)
		}
	}
	_, err = p.putSecret(ctx, elasticagent.ClientTrustSecret, map[string][]byte{elasticagent.RootsKey: bundle.PEM()})
	return err
}

func clientRoots(data map[string][]byte) certs.Bundle {
	if len(data[elasticagent.RootsKey]) > maxClientRootsBytes {
		return nil
	}
	return certs.ParseBundle(tidyPEM(data[elasticagent.RootsKey]))
}
