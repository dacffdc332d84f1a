package certs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// SelfSigned issues certificates from an authority that is kept in the State.
type SelfSigned struct {
	// Name goes into subjects.
	Name string
	// Validity is the life of a leaf, and AuthorityValidity, no shorter, that of a
	// root. Each is replaced when a third of it remains.
	Validity, AuthorityValidity time.Duration
}

// Renew issues whatever is missing, due, or not valid for hosts.
func (p SelfSigned) Renew(s State, hosts []string, now time.Time) (State, error) {
	if s.Authority == nil || !s.Authority.Certificate().IsCA || due(s.Authority, p.AuthorityValidity, now) ||
		now.Before(s.Authority.Certificate().NotBefore) {
		authority, err := NewAuthority(p.Name, now, p.AuthorityValidity)
		if err != nil {
			return s, err
		}
		s.Authority = authority
	}
	root := Bundle{s.Authority.Certificate()}

	newest := cmp.Or(s.Next, s.Serving)
	if root.Trusts(newest, now) && newest.Covers(hosts) && !due(newest, p.Validity, now) {
		return s.Offer(newest, root, now), nil
	}
	if newest != nil && !due(newest, p.Validity, now) {
		// Servers that have not been told of a change of names still need the old ones.
		hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(hosts, newest.Hosts()))))
	}
	leaf, err := Issue(s.Authority, p.Name, hosts, now, p.Validity)
	if err != nil {
		return s, err
	}
	return s.Offer(leaf, root, now), nil
}

func due(pair *KeyPair, validity time.Duration, now time.Time) bool {
	return pair.Certificate().NotAfter.Sub(now) < validity/3
}

// Adopt offers a certificate that was issued elsewhere, given as the data of a
// TLS Secret. If it is unfit to serve, the state is returned as it was.
func (s State) Adopt(data map[string][]byte, hosts []string, now time.Time) (State, error) {
	if len(data[certKey]) == 0 {
		return s, errors.New("no certificate has been issued")
	}
	leaf, err := ParseKeyPair(data[certKey], data[privateKey])
	if err != nil {
		return s, err
	}
	roots := ParseBundle(data[rootsKey])
	if len(roots) == 0 {
		// Not every issuer reveals its root.
		roots = Bundle{leaf.Top()}
	}
	if err := roots.Verify(leaf, now); err != nil {
		return s, err
	}
	if !leaf.Covers(hosts) {
		return s, fmt.Errorf("the certificate is for %v, not %v", leaf.Hosts(), hosts)
	}
	s.Authority = nil
	return s.Offer(leaf, roots, now), nil
}
