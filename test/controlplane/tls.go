package controlplane

import (
	"context"
	"crypto/tls"
	"crypto/x509"
)

// Handshake returns the certificate at address, if caBundle trusts it.
func Handshake(ctx context.Context, address string, caBundle []byte) (*x509.Certificate, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(caBundle)
	conn, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0], nil
}
