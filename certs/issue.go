package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// backdate lets a client whose clock is behind accept a new certificate.
const backdate = time.Hour

// NewAuthority creates a root that can sign leaves and nothing else.
func NewAuthority(name string, now time.Time, validity time.Duration) (*KeyPair, error) {
	return sign(&x509.Certificate{
		// Some clients pick a root by subject alone, and two are trusted during a rotation.
		Subject:               pkix.Name{CommonName: fmt.Sprintf("%s CA %s", name, rand.Text()[:8])},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(validity),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}, nil)
}

// Issue creates a server certificate for DNS names and IP addresses. It never outlives its authority.
func Issue(authority *KeyPair, name string, hosts []string, now time.Time, validity time.Duration) (*KeyPair, error) {
	return sign(leafTemplate(authority, name, hosts, now, validity), authority)
}

func leafTemplate(authority *KeyPair, name string, hosts []string, now time.Time, validity time.Duration) *x509.Certificate {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(min(validity, authority.Certificate().NotAfter.Sub(now))),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// sign gives the template a new key and a random serial number. Without an authority it signs itself.
func sign(template *x509.Certificate, authority *KeyPair) (*KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
	}
	var der []byte
	if authority == nil {
		der, err = x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	} else {
		der, err = x509.CreateCertificate(rand.Reader, template, authority.Certificate(), key.Public(), authority.parsed.PrivateKey)
	}
	if err != nil {
		return nil, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return ParseKeyPair(encodeCertificate(der), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
