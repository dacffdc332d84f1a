package server_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/webhooks/server"
)

const review = "POST /hook HTTP/1.1\r\nHost: podfitter\r\nContent-Length: 2\r\n\r\n{}"

type running struct {
	*server.Server
	t       *testing.T
	address string
	trust   *tls.Config
	stop    context.CancelFunc
	stopped chan error
}

func start(t *testing.T, hook http.HandlerFunc) running {
	// It lends its port and its certificate.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	ctx, stop := context.WithCancel(t.Context())
	r := running{
		t: t, address: lender.Listener.Addr().String(), trust: lender.Client().Transport.(*http.Transport).TLSClientConfig,
		stop: stop, stopped: make(chan error, 1),
	}
	r.Server = server.New(r.address, []func(*tls.Config){func(config *tls.Config) { config.Certificates = lender.TLS.Certificates }})
	r.Register("/hook", hook)
	require.Error(t, r.StartedChecker()(nil))
	go func() { r.stopped <- r.Start(ctx) }()
	require.Eventually(t, func() bool { return r.StartedChecker()(nil) == nil }, time.Minute, time.Millisecond)
	return r
}

type client struct {
	t *testing.T
	net.Conn
	replies *bufio.Reader
}

func (r running) dial() client {
	conn, err := (&tls.Dialer{Config: r.trust}).DialContext(r.t.Context(), "tcp", r.address)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	return client{r.t, conn, bufio.NewReader(conn)}
}

func (c client) send() client {
	_, err := io.WriteString(c, review)
	require.NoError(c.t, err)
	return c
}

type reply struct {
	status     int
	retryAfter string
	last       bool
	bytes      int64
}

func (c client) read() reply {
	response, err := http.ReadResponse(c.replies, nil)
	require.NoError(c.t, err)
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	require.NoError(c.t, err)
	return reply{response.StatusCode, response.Header.Get("Retry-After"), response.Close, size}
}

var tryElsewhere = reply{status: http.StatusServiceUnavailable, retryAfter: "0", last: true}

func TestEveryConnectionIsAnsweredBeforeItIsClosed(t *testing.T) {
	r := start(t, func(http.ResponseWriter, *http.Request) {})
	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.address)
	require.NoError(t, err)
	defer silent.Close()
	unused, used := r.dial(), r.dial()
	require.Equal(t, reply{status: http.StatusOK}, used.send().read())

	r.stop()
	require.NoError(t, <-r.stopped, "clients that never hang up do not hold it")
	assert.Equal(t, tryElsewhere, unused.read())
	assert.Equal(t, tryElsewhere, used.read())
}

func TestAReviewUnderWayGetsItsWholeReply(t *testing.T) {
	const half = 100_000
	halfway, proceed := make(chan struct{}), make(chan struct{})
	r := start(t, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", half))
		close(halfway)
		<-proceed
		assert.NoError(t, request.Context().Err(), "a lookup would fail")
		_, _ = io.WriteString(w, strings.Repeat("x", half))
	})
	idle, busy := r.dial(), r.dial().send()
	<-halfway

	r.stop()
	require.Equal(t, tryElsewhere, idle.read())
	assert.Empty(t, r.stopped)
	close(proceed)
	assert.Equal(t, reply{status: http.StatusOK, bytes: 2 * half}, busy.read())
	assert.Equal(t, tryElsewhere, busy.read())
	assert.NoError(t, <-r.stopped)
}

func TestDrainingEndsEachConnectionWithItsNextReply(t *testing.T) {
	r := start(t, func(http.ResponseWriter, *http.Request) {})
	require.NoError(t, r.NotDraining(nil))
	r.Drain()
	assert.Error(t, r.NotDraining(nil))
	assert.Equal(t, reply{status: http.StatusOK, last: true}, r.dial().send().read())
}

func TestAPortInUseIsAnError(t *testing.T) {
	r := start(t, func(http.ResponseWriter, *http.Request) {})
	assert.ErrorContains(t, server.New(r.address, nil).Start(t.Context()), "address already in use")
}
