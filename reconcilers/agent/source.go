package agent

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

const (
	authorityKeyKey  = "ca.key"
	certificateField = "http.tls.certificate"
	// globalRecheck is how soon a new CA in --agent-ca-dir is noticed.
	globalRecheck = time.Minute
)

// source is where Fleet Server's certificate comes from.
type source struct {
	// offer puts the certificate that should be served into the state.
	offer func(certs.State) (certs.State, error)
	// public means that the certificate comes without its root, so agents rely on the system's.
	public bool
}

// source picks the user's Secret or issuer, then the global CA, then a generated one.
func (p *pass) source(ctx context.Context, hosts []string) (source, error) {
	if name := p.agent.Spec.HTTP.TLS.Certificate.SecretName; name != "" {
		return p.userSource(ctx, name, hosts)
	}
	issuer, _ := p.agent.Issuer() // The Agent is valid.
	if issuer == nil && p.Policy.AuthorityDir == "" {
		return p.generatedSource(ctx, hosts)
	}
	if host, foreign := p.agent.ForeignHost(hosts); foreign {
		return source{}, holdf(agentv1.ReasonNoCertificate, "a shared CA does not sign %s, which names a Service of another namespace", host)
	}
	if issuer != nil {
		return p.issuerSource(ctx, *issuer, hosts)
	}
	p.lookAgain(globalRecheck)
	authority, err := p.Policy.globalAuthority()
	if err != nil {
		return source{}, holdf(agentv1.ReasonNoCertificate, "%v", err)
	}
	return p.signedBy(authority, "--agent-ca-dir", hosts), nil
}

func (p *pass) generatedSource(ctx context.Context, hosts []string) (source, error) {
	data, err := p.ownedData(ctx, p.agent, elasticagent.AuthoritySecret)
	if err != nil {
		return source{}, err
	}
	// A CA that is damaged or deleted is replaced like one that is due.
	current, _ := certs.ParseKeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	authority, err := p.renewAuthority(current, p.agent.Name+"-http")
	if err != nil {
		return source{}, err
	}
	chain, key := authority.PEM()
	_, err = p.putSecret(ctx, elasticagent.AuthoritySecret, map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key})
	return p.signedBy(authority, "the generated CA", hosts), err
}

func (p *pass) renewAuthority(current *certs.KeyPair, name string) (*certs.KeyPair, error) {
	authority, err := certs.RenewAuthority(current, name, p.now, p.Policy.AuthorityValidity)
	if err == nil {
		p.lookAgainAt(authority.RenewalTime(p.Policy.AuthorityValidity))
	}
	return authority, err
}

func (p *pass) signedBy(authority *certs.KeyPair, origin string, hosts []string) source {
	signer := certs.Signer{Authority: authority, Name: p.agent.CommonName(), Validity: p.Policy.Validity}
	return source{offer: func(state certs.State) (certs.State, error) {
		state, err := signer.Renew(state, hosts, p.now)
		if err != nil {
			return state, p.unfit(origin, err)
		}
		if state.Next == nil {
			p.lookAgainAt(signer.RenewalTime(state.Serving))
		}
		return state, nil
	}}
}

func (p *pass) userSource(ctx context.Context, name string, hosts []string) (source, error) {
	data, err := p.userData(ctx, agentv1.ReasonNoCertificate, certificateField, name)
	if err != nil {
		return source{}, err
	}
	origin := certificateField + ": Secret " + name
	signs, serves := len(data[authorityKeyKey]) > 0, len(data[corev1.TLSCertKey])+len(data[corev1.TLSPrivateKeyKey]) > 0
	if signs == serves {
		return source{}, holdf(agentv1.ReasonNoCertificate, "%s must hold either tls.crt and tls.key, to serve, or ca.crt and ca.key, to sign with", origin)
	}
	if serves {
		if len(p.agent.Spec.HTTP.TLS.SelfSignedCertificate.SubjectAltNames) > 0 {
			p.advise("subjectAltNames have no effect on the certificate in Secret %s", name)
		}
		return p.adopted(data, origin, nil), nil
	}
	authority, err := parsePair(data[elasticagent.RootsKey], data[authorityKeyKey])
	if err != nil {
		return source{}, holdf(agentv1.ReasonNoCertificate, "%s: %v", origin, err)
	}
	return p.signedBy(authority, origin, hosts), nil
}

// adopted serves a certificate that was issued elsewhere, provided that it is for the hosts.
func (p *pass) adopted(data map[string][]byte, origin string, hosts []string) source {
	tidy := map[string][]byte{}
	for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, elasticagent.RootsKey} {
		tidy[key] = tidyPEM(data[key])
	}
	chain := certs.ParseBundle(tidy[corev1.TLSCertKey])
	endsInRoot := len(chain) > 0 && bytes.Equal(chain[len(chain)-1].RawIssuer, chain[len(chain)-1].RawSubject)
	return source{public: tidy[elasticagent.RootsKey] == nil && !endsInRoot, offer: func(state certs.State) (certs.State, error) {
		if tidy[elasticagent.RootsKey] != nil && len(certs.ParseBundle(tidy[elasticagent.RootsKey])) == 0 {
			return state, holdf(agentv1.ReasonNoCertificate, "%s: key ca.crt holds no PEM certificate", origin)
		}
		state, err := state.Adopt(tidy, hosts, p.now)
		if err != nil {
			return state, p.unfit(origin, err)
		}
		return state, nil
	}}
}

func (p *pass) unfit(origin string, err error) error {
	// The issuer's clock may be a little ahead.
	p.lookAgain(pollInterval)
	// That error tells the present time, so the status would change on every pass.
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		err = errors.New("a certificate has expired, or is not valid yet")
	}
	return holdf(agentv1.ReasonNoCertificate, "%s: %v", origin, err)
}
