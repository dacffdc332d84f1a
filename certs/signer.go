package certs

import (
	"cmp"
	"crypto/x509"
	"errors"
	"slices"
	"time"
)

// Signer issues certificates, each good as a server's and as a client's, from an
// authority that is kept outside the State.
type Signer struct {
	Authority *KeyPair
	// Name goes into subjects.
	Name string
	// Validity is the life of a leaf. It is replaced when a third of that remains.
	Validity time.Duration
}

// RenewAuthority returns current, which may be nil, or a new root if it is unfit or due.
func RenewAuthority(current *KeyPair, name string, now time.Time, validity time.Duration) (*KeyPair, error) {
	if current != nil && current.CanSign(now) == nil && now.Before(current.RenewalTime(validity)) {
		return current, nil
	}
	return NewAuthority(name, now, validity)
}

// Renew issues a leaf unless the newest is from the authority, for exactly these hosts, and not due.
// IP addresses among the hosts must be in their canonical form.
func (g Signer) Renew(s State, hosts []string, now time.Time) (State, error) {
	if err := g.Authority.CanSign(now); err != nil {
		return s, err
	}
	chain := Bundle{g.Authority.Certificate()}.With(g.Authority.intermediates...)
	leaf := cmp.Or(s.Next, s.Serving)
	if !chain[:1].Trusts(leaf, now) || !slices.Equal(sorted(leaf.Hosts()), sorted(hosts)) || !now.Before(g.RenewalTime(leaf)) {
		template := leafTemplate(g.Authority, g.Name, hosts, now, g.Validity)
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		issued, err := sign(template, g.Authority)
		if err != nil {
			return s, err
		}
		if leaf, err = ParseKeyPair(slices.Concat(issued.certPEM, chain.PEM()), issued.keyPEM); err != nil {
			return s, err
		}
		// An authority with constraints signs anything, and only clients would notice.
		if err := chain.Verify(leaf, now); err != nil {
			return s, err
		}
	}
	return s.Offer(leaf, chain, now), nil
}

// RenewalTime is when Renew replaces the leaf. One that ends with its authority is
// kept to the end, since each replacement would be due at once.
func (g Signer) RenewalTime(leaf *KeyPair) time.Time {
	if end := leaf.Certificate().NotAfter; !end.Before(g.Authority.Certificate().NotAfter) {
		return end
	}
	return leaf.RenewalTime(g.Validity)
}

// RenewalTime is when a third of validity remains, or of the certificate's own life if that is shorter.
func (p *KeyPair) RenewalTime(validity time.Duration) time.Time {
	certificate := p.Certificate()
	return certificate.NotAfter.Add(-min(validity, certificate.NotAfter.Sub(certificate.NotBefore)) / 3)
}

// CanSign says why the pair cannot act as an authority.
func (p *KeyPair) CanSign(now time.Time) error {
	switch certificate := p.Certificate(); {
	case !certificate.IsCA:
		return errors.New("the certificate is not a CA's")
	case now.Before(certificate.NotBefore):
		return errors.New("the CA is not valid yet")
	case !now.Before(certificate.NotAfter):
		return errors.New("the CA has expired")
	}
	return nil
}

// PEM returns the chain and the key as they were given.
func (p *KeyPair) PEM() (chain, key []byte) { return p.certPEM, p.keyPEM }

func sorted(hosts []string) []string { return slices.Compact(slices.Sorted(slices.Values(hosts))) }
