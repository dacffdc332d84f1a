package certs

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"
)

// Bundle is a list of trusted roots. Its methods never change it.
type Bundle []*x509.Certificate

// ParseBundle reads the certificates in PEM data. Like a TLS client, it skips anything else.
func ParseBundle(data []byte) Bundle {
	var bundle Bundle
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if root, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			bundle = bundle.With(root)
		}
	}
	return bundle
}

// PEM encodes the bundle.
func (b Bundle) PEM() []byte {
	var data []byte
	for _, root := range b {
		data = append(data, encodeCertificate(root.Raw)...)
	}
	return data
}

// Contains reports whether root is in the bundle.
func (b Bundle) Contains(root *x509.Certificate) bool {
	return slices.ContainsFunc(b, root.Equal)
}

// Equal reports whether both hold the same roots in the same order.
func (b Bundle) Equal(other Bundle) bool {
	return slices.EqualFunc(b, other, (*x509.Certificate).Equal)
}

// With appends the roots that the bundle lacks.
func (b Bundle) With(roots ...*x509.Certificate) Bundle {
	for _, root := range roots {
		if !b.Contains(root) {
			b = append(slices.Clip(b), root)
		}
	}
	return b
}

// Keep returns the roots for which keep is true.
func (b Bundle) Keep(keep func(*x509.Certificate) bool) Bundle {
	return slices.DeleteFunc(slices.Clone(b), func(root *x509.Certificate) bool { return !keep(root) })
}

// Verify says why a client that trusts the bundle would refuse leaf from a server, names aside.
func (b Bundle) Verify(leaf *KeyPair, now time.Time) error {
	_, err := leaf.Certificate().Verify(x509.VerifyOptions{
		Roots: b.Pool(), Intermediates: leaf.intermediates.Pool(), CurrentTime: now,
	})
	return err
}

// Trusts reports whether there is a leaf and Verify accepts it.
func (b Bundle) Trusts(leaf *KeyPair, now time.Time) bool {
	return leaf != nil && b.Verify(leaf, now) == nil
}

// Anchors returns the roots that each suffice to trust leaf.
func (b Bundle) Anchors(leaf *KeyPair, now time.Time) Bundle {
	return b.Keep(func(root *x509.Certificate) bool { return Bundle{root}.Trusts(leaf, now) })
}

// Pool is the bundle in the form that a TLS client takes.
func (b Bundle) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, root := range b {
		pool.AddCert(root)
	}
	return pool
}
