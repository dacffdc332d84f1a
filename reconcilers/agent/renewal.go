package agent

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// renewInPlace is upkeep for an Agent whose spec must not be acted on, being paused or invalid. It goes
// by the certificate that is served: its successor has the same names and root, so no client has to change.
func (p *pass) renewInPlace(ctx context.Context) error {
	data, err := p.ownedData(ctx, p.agent, elasticagent.ServingSecret)
	stored := certs.Decode(data)
	if err != nil || stored.Serving == nil {
		return err
	}
	sources, err := p.sourcesOf(ctx, stored.Serving)
	if err != nil {
		return err
	}
	serving := stored.Serving
	for _, candidate := range sources {
		state, err := candidate.offer(stored)
		trusted := stored.Roots.Trusts(state.Serving, p.now) || candidate.public && len(stored.Roots) == 0
		if err == nil && trusted && state.Serving.Certificate().NotAfter.After(serving.Certificate().NotAfter) {
			serving = state.Serving
		}
	}
	p.watchExpiry(serving)

	chain, key := serving.PEM()
	private := maps.Clone(data)
	private[corev1.TLSCertKey], private[corev1.TLSPrivateKeyKey] = chain, key
	secret, err := p.putSecret(ctx, elasticagent.ServingSecret, private)
	if err != nil {
		return err
	}
	public := map[string][]byte{corev1.TLSCertKey: certs.ParseBundle(chain).PEM()}
	if len(stored.Roots) > 0 {
		public[elasticagent.RootsKey] = stored.Roots.PEM()
	}
	if _, err := p.putSecret(ctx, elasticagent.PublicSecret, public); err != nil {
		return err
	}
	return p.passOn(ctx, secret)
}

// sourcesOf lists where a successor of the certificate may come from, and writes nothing.
func (p *pass) sourcesOf(ctx context.Context, serving *certs.KeyPair) (sources []source, _ error) {
	generated, generatedErr := p.ownedData(ctx, p.agent, elasticagent.AuthoritySecret)
	issued, issuedErr := p.ownedData(ctx, p.agent, elasticagent.IssuedSecret)
	if err := errors.Join(generatedErr, issuedErr); err != nil {
		return nil, err
	}
	hosts := serving.Hosts()
	// What is absent or damaged is no candidate.
	addAuthority := func(authority *certs.KeyPair, err error) {
		if err == nil && serving.Certificate().CheckSignatureFrom(authority.Certificate()) == nil {
			sources = append(sources, p.signedBy(authority, "its CA", hosts))
		}
	}
	addLeaf := func(data map[string][]byte) {
		if len(data[corev1.TLSCertKey]) > 0 {
			sources = append(sources, p.adopted(data, "its source", hosts))
		}
	}
	addAuthority(certs.ParseKeyPair(generated[corev1.TLSCertKey], generated[corev1.TLSPrivateKeyKey]))
	addLeaf(issued)
	if p.Policy.AuthorityDir != "" {
		addAuthority(p.Policy.globalAuthority())
	}
	if name := p.agent.Spec.HTTP.TLS.Certificate.SecretName; name != "" {
		own, err := p.secret(ctx, p.agent.Namespace, name)
		if err != nil || own == nil {
			return sources, err
		}
		addAuthority(parsePair(own.Data[elasticagent.RootsKey], own.Data[authorityKeyKey]))
		addLeaf(own.Data)
	}
	return sources, nil
}

// passOn gets a renewed certificate to the pods where the rollout reconciler will not.
func (p *pass) passOn(ctx context.Context, serving *corev1.Secret) error {
	if p.agent.Paused() {
		if err := p.awaitOwnWrites(ctx); err != nil {
			return err
		}
		if laggard := p.firstBornWithout(serving, p.podsOf(p.agent)); laggard != "" {
			p.advise("%s started before Fleet Server's certificate was renewed, and is not rolled while the Agent is paused; restart it", laggard)
		}
		return nil
	}
	for _, kind := range workloadKinds {
		if running := p.owned(p.agent, kind); running != nil && !p.Scope.Serves(p.agent.Namespace) {
			if err := p.restamp(ctx, running); err != nil {
				return err
			}
		}
	}
	return nil
}
