package agent

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// keepServer maintains a Fleet Server's Service and certificate.
func (p *pass) keepServer(ctx context.Context) error {
	if !p.agent.IsServer() {
		return nil
	}
	stored, err := p.ensure(ctx, p.agent.Service(), p.owned(p.agent, serviceKind))
	if err != nil {
		return err
	}
	service := stored.(*corev1.Service)
	if p.inputs.Server.URL, err = p.agent.URL(service); err != nil {
		return err
	}
	if !p.agent.ServesTLS() {
		return nil
	}
	p.inputs.Server.ClientCertificate = p.agent.AuthenticatesClients()
	return p.keepCertificate(ctx, service, newTemplate)
}

// templateUse says whether the pod template will be written to suit the certificate.
type templateUse bool

const (
	newTemplate  templateUse = true
	keptTemplate templateUse = false
)

// errNeedsTemplate is about FLEET_CA, which pods have only with a CA that is not public.
var errNeedsTemplate = errors.New("a change to or from a publicly trusted certificate waits for the rest of the spec")

// keepCertificate stores only the serving certificate and its roots. A certificate that
// waits to be served is had from its source again on each pass, so pods never see it early.
func (p *pass) keepCertificate(ctx context.Context, service *corev1.Service, template templateUse) error {
	data, err := p.ownedData(ctx, p.agent, elasticagent.ServingSecret)
	if err != nil {
		return err
	}
	source, err := p.source(ctx, p.agent.Hosts(service))
	if err != nil {
		return err
	}
	stored := certs.Decode(data)
	if template == keptTemplate && stored.Serving != nil && source.public != (len(stored.Roots) == 0) {
		return errNeedsTemplate
	}
	if stored.Serving != nil && len(stored.Roots) == 0 && !source.public {
		// Agents trust the system's roots now, and have to be given the new one first.
		stored.Roots = certs.Bundle{stored.Serving.Top()}
	}
	state, err := source.offer(stored)
	if err != nil {
		return err
	}
	state, err = p.advance(ctx, stored, state, rotation{
		subject:   "Fleet Server's CA",
		published: func(list podSource) (string, error) { return p.distrusting(ctx, list, state.Roots) },
		switched: func(list podSource) (string, error) {
			return p.lagging(ctx, list, p.agent, p.agent.ServingMount(), nil)
		},
	})
	if err != nil {
		return err
	}

	chain, key := state.Serving.PEM()
	public := map[string][]byte{corev1.TLSCertKey: certs.ParseBundle(chain).PEM()}
	serving := map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}
	if !source.public || state.Phase(p.now) != certs.Steady {
		p.inputs.Server.Roots = state.Roots
		public[elasticagent.RootsKey], serving[elasticagent.RootsKey] = state.Roots.PEM(), state.Roots.PEM()
	}
	if _, err := p.putSecret(ctx, elasticagent.ServingSecret, serving); err != nil {
		return err
	}
	if _, err := p.putSecret(ctx, elasticagent.PublicSecret, public); err != nil {
		return err
	}
	p.ownRoots = state.Roots
	p.checkCovered(certs.ParseBundle(chain), service)
	p.watchExpiry(state.Serving)
	return nil
}

// watchExpiry advises of a certificate that nobody has renewed in time.
func (p *pass) watchExpiry(serving *certs.KeyPair) {
	certificate := serving.Certificate()
	notice := certificate.NotAfter.Add(-min(certificate.NotAfter.Sub(certificate.NotBefore), p.Policy.Validity) / 10)
	if p.now.Before(notice) {
		p.lookAgainAt(notice)
		return
	}
	p.advise("Fleet Server's certificate expires at %s; renew it or its CA", certificate.NotAfter.UTC().Format(time.RFC3339))
	p.lookAgainAt(certificate.NotAfter.Add(time.Second))
}

// distrusting names something that could not yet verify a certificate from one of the roots.
func (p *pass) distrusting(ctx context.Context, list podSource, roots certs.Bundle) (string, error) {
	// Fleet Server's own agent is a client too.
	own := p.agent.ServingMount()
	if p.agent.AuthenticatesClients() {
		own = p.agent.ClientTrustMount()
	}
	if laggard, err := p.lagging(ctx, list, p.agent, own, roots); laggard != "" || err != nil {
		return laggard, err
	}
	for _, client := range p.clientsOf(keyOf(p.agent)) {
		// An Agent that was refused gets no roots, and must not be able to hold the server up.
		allowed, err := p.mayUse(ctx, client.Agent, p.agent)
		if err != nil {
			return "", err
		}
		if !allowed {
			continue
		}
		if laggard, err := p.lagging(ctx, list, client.Agent, client.ServerRootsMount(), roots); laggard != "" || err != nil {
			return laggard, err
		}
	}
	return "", nil
}
