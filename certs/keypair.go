// Package certs issues certificates and decides how to rotate them. It makes no
// API calls and reads no clock; package serving connects it to a cluster.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"slices"
)

// KeyPair is a certificate, any intermediates, and its private key. It is immutable.
type KeyPair struct {
	parsed          tls.Certificate
	intermediates   Bundle
	certPEM, keyPEM []byte
}

// ParseKeyPair reads a PEM chain, leaf first, and the leaf's key.
func ParseKeyPair(certPEM, keyPEM []byte) (*KeyPair, error) {
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	chain := make(Bundle, len(parsed.Certificate))
	for i, der := range parsed.Certificate {
		if chain[i], err = x509.ParseCertificate(der); err != nil {
			return nil, fmt.Errorf("certificate %d of the chain: %w", i+1, err)
		}
	}
	parsed.Leaf = chain[0]
	return &KeyPair{parsed: parsed, intermediates: chain[1:], certPEM: certPEM, keyPEM: keyPEM}, nil
}

// Certificate is the first certificate of the chain.
func (p *KeyPair) Certificate() *x509.Certificate { return p.parsed.Leaf }

// TLS is the pair in the form that a server presents.
func (p *KeyPair) TLS() *tls.Certificate { return &p.parsed }

// Top is the last certificate of the chain.
func (p *KeyPair) Top() *x509.Certificate {
	if len(p.intermediates) == 0 {
		return p.Certificate()
	}
	return p.intermediates[len(p.intermediates)-1]
}

// Equal reports whether both hold the same chain. Nil equals only nil.
func (p *KeyPair) Equal(other *KeyPair) bool {
	if p == nil || other == nil {
		return p == other
	}
	return slices.EqualFunc(p.parsed.Certificate, other.parsed.Certificate, slices.Equal)
}

// Covers reports whether the certificate is valid for every DNS name or IP address given.
func (p *KeyPair) Covers(hosts []string) bool {
	return !slices.ContainsFunc(hosts, func(host string) bool {
		return p.Certificate().VerifyHostname(host) != nil
	})
}

// Hosts lists the DNS names and IP addresses in the certificate.
func (p *KeyPair) Hosts() []string {
	hosts := slices.Clone(p.Certificate().DNSNames)
	for _, ip := range p.Certificate().IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}

// String describes the certificate, so that formatting a pair cannot print its key.
func (p *KeyPair) String() string {
	return fmt.Sprintf("serial %x, valid until %s", p.Certificate().SerialNumber, p.Certificate().NotAfter.UTC().Format("2006-01-02T15:04:05Z"))
}

// LogValue does for structured logs what String does for fmt.
func (p *KeyPair) LogValue() slog.Value { return slog.StringValue(p.String()) }

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
