package elastic

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	// callTimeout is long because Fleet's first setup installs packages.
	callTimeout    = time.Minute
	connectTimeout = 10 * time.Second
	maxReplyBytes  = 8 << 20
	maxHeaderBytes = 64 << 10
)

// CallError is a failed call. Its text is safe to show.
type CallError struct {
	// Step says what the call was for.
	Step string
	// Status is the reply's HTTP status, or 0 if there was none.
	Status int
	// MayHaveActed is false if the server cannot have carried out the request.
	MayHaveActed bool
	cause        string
}

func (e *CallError) Error() string { return e.Step + ": " + e.cause }

// StatusOf returns the HTTP status behind an error, or 0.
func StatusOf(err error) int {
	if failed, ok := errors.AsType[*CallError](err); ok {
		return failed.Status
	}
	return 0
}

// session makes the calls of one task over one connection. Close it afterwards.
type session struct {
	Endpoint
	transport *http.Transport
}

func (e Endpoint) open() *session {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(e.Roots) > 0 {
		config.RootCAs = e.Roots.Pool()
	}
	// There is no Proxy, since a proxy would resolve names out of checkAddress's sight.
	return &session{e, &http.Transport{
		DialContext:            (&net.Dialer{Timeout: connectTimeout, Control: checkAddress}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}}
}

func (s *session) close() { s.transport.CloseIdleConnections() }

type request struct {
	step, method, path string
	body               []byte
}

func call[Reply any](ctx context.Context, s *session, r request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, r.method, s.URL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply, &CallError{Step: r.step, cause: "the URL is not valid"}
	}
	outgoing.Header.Set("Authorization", s.authorization())
	outgoing.Header.Set("Content-Type", "application/json")
	outgoing.Header.Set("Kbn-Xsrf", "true")
	outgoing.Header.Set("X-Elastic-Product-Origin", "cloud")

	// A transport, unlike a client, follows no redirect.
	response, err := s.transport.RoundTrip(outgoing)
	if err != nil {
		return reply, transportError(r.step, err)
	}
	defer response.Body.Close()
	failed := &CallError{Step: r.step, Status: response.StatusCode, MayHaveActed: true}
	if response.StatusCode != http.StatusOK {
		failed.cause, failed.MayHaveActed = explainStatus(response.StatusCode), response.StatusCode >= http.StatusInternalServerError
		return reply, failed
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return reply, transportError(r.step, err)
	case len(body) > maxReplyBytes:
		failed.cause = fmt.Sprintf("the reply is larger than %d MiB", maxReplyBytes>>20)
	case json.Unmarshal(body, &reply) != nil:
		failed.cause = "the reply is not the JSON that was expected; check the URL"
	default:
		return reply, nil
	}
	return reply, failed
}

func unexpectedReply(step, lacking string) error {
	return &CallError{Step: step, Status: http.StatusOK, MayHaveActed: true, cause: "the reply has no usable " + lacking}
}

func explainStatus(status int) string {
	text := fmt.Sprintf("HTTP %d", status)
	switch {
	case status == http.StatusUnauthorized:
		return text + "; check the credentials"
	case status == http.StatusForbidden:
		return text + "; the credentials lack a privilege"
	case status == http.StatusNotFound:
		return text + "; check the URL and, for Fleet, spaceID and policyID"
	case status/100 == 3:
		return text + "; redirects are not followed, so give the final URL"
	}
	return text
}

// transportError picks a fixed text, because net/http's errors quote what the peer sent.
func transportError(step string, err error) error {
	failed := &CallError{Step: step}
	operation, _ := errors.AsType[*net.OpError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errRefusedAddress):
		failed.cause = errRefusedAddress.Error()
	case errors.As(err, new(*net.DNSError)):
		failed.cause = "the host's name does not resolve"
	case operation != nil && operation.Op == "dial":
		failed.cause = "no connection could be made"
	case errors.As(err, new(x509.HostnameError)):
		failed.cause = "the server's certificate is for another host"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		failed.cause = "the server's certificate has expired or is not trusted; put its CA in key ca.crt"
	case errors.As(err, new(tls.RecordHeaderError)):
		failed.cause = "the server does not speak TLS"
	case network != nil && network.Timeout():
		failed.cause, failed.MayHaveActed = "no reply came in time", true
	default:
		failed.cause, failed.MayHaveActed = "the connection broke, or the reply was not HTTP", true
	}
	return failed
}
