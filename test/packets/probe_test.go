//go:build e2e && linux

package packets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	tcp, udp = "tcp", "udp"
	// A packet that is answered at all is answered within microseconds, but for a busy machine.
	dropWait, answerWait = 250 * time.Millisecond, 2 * time.Second
)

// servedPorts echo over TCP and UDP on every host.
var servedPorts = []uint16{53, 80, 81}

// unservedPort is for tests that listen themselves.
const unservedPort = 82

// pair has an IPv4 and an IPv6 address.
type pair [2]netip.Addr

// host is anything with addresses.
type host struct {
	name      string
	netns     *netns
	addresses pair
	// pod is nil unless the API server knows the host as one.
	pod *corev1.Pod
}

func (h *host) serve(tb testing.TB) {
	tb.Helper()
	require.NoError(tb, h.netns.do(func() error {
		for _, address := range h.addresses {
			for _, port := range servedPorts {
				streams, err := net.ListenTCP(tcp, net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, port)))
				if err != nil {
					return err
				}
				datagrams, err := net.ListenUDP(udp, net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, port)))
				if err != nil {
					return err
				}
				tb.Cleanup(func() { streams.Close(); datagrams.Close() })
				go echoStreams(streams)
				go echoDatagrams(datagrams)
			}
		}
		return nil
	}))
}

func echoStreams(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 16))
		}()
	}
}

func echoDatagrams(conn net.PacketConn) {
	for buffer := make([]byte, 16); ; {
		n, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		_, _ = conn.WriteTo(buffer[:n], from)
	}
}

var sourcePorts atomic.Uint32

// freshPort keeps a new flow from passing for an earlier one, which the node still tracks.
func freshPort() uint16 { return uint16(1024 + sourcePorts.Add(1)%60_000) }

func (h *host) dial(protocol string, sourcePort uint16, to netip.AddrPort, wait time.Duration) (conn net.Conn, err error) {
	from := netip.AddrPortFrom(h.addresses[0], sourcePort)
	if to.Addr().Is6() {
		from = netip.AddrPortFrom(h.addresses[1], sourcePort)
	}
	dialer := net.Dialer{Timeout: wait, LocalAddr: net.TCPAddrFromAddrPort(from)}
	if protocol == udp {
		dialer.LocalAddr = net.UDPAddrFromAddrPort(from)
	}
	err = h.netns.do(func() (err error) {
		conn, err = dialer.DialContext(context.Background(), protocol, to.String())
		return err
	})
	return conn, err
}

// connectTo returns both ends of a TCP connection over IPv4.
func (h *host) connectTo(tb testing.TB, server *host, sourcePort uint16) (near, far *net.TCPConn) {
	tb.Helper()
	listener := server.listen(tb)
	dialled, err := h.dial(tcp, sourcePort, netip.AddrPortFrom(server.addresses[0], unservedPort), answerWait)
	require.NoError(tb, err)
	far, err = listener.AcceptTCP()
	require.NoError(tb, err)
	tb.Cleanup(func() { dialled.Close(); far.Close() })
	return dialled.(*net.TCPConn), far
}

// listen takes connections to unservedPort on all of the host's addresses.
func (h *host) listen(tb testing.TB) (listener *net.TCPListener) {
	tb.Helper()
	require.NoError(tb, h.netns.do(func() (err error) {
		listener, err = net.ListenTCP(tcp, &net.TCPAddr{Port: unservedPort})
		return err
	}))
	tb.Cleanup(func() { listener.Close() })
	return listener
}

func echo(conn net.Conn, wait time.Duration) error { return pass(conn, conn, wait) }

// pass writes a byte to one connection, and waits for one on the other.
func pass(from, to net.Conn, wait time.Duration) error {
	if _, err := from.Write([]byte{'?'}); err != nil {
		return err
	}
	if err := to.SetReadDeadline(time.Now().Add(wait)); err != nil {
		return err
	}
	_, err := to.Read(make([]byte, 1))
	return err
}

// probe is one new connection, and what should become of it.
type probe struct {
	from     *host
	to       netip.AddrPort
	protocol string
	allowed  bool
}

// allowed and denied probe in both families, and over both protocols unless one is given.
func allowed(from, to *host, port uint16, protocols ...string) []probe {
	return probes(true, from, to, port, protocols)
}

func denied(from, to *host, port uint16, protocols ...string) []probe {
	return probes(false, from, to, port, protocols)
}

func probes(allowed bool, from, to *host, port uint16, protocols []string) (all []probe) {
	if protocols == nil {
		protocols = []string{tcp, udp}
	}
	for _, protocol := range protocols {
		for _, address := range to.addresses {
			all = append(all, probe{from, netip.AddrPortFrom(address, port), protocol, allowed})
		}
	}
	return all
}

// run takes only silence for a denial: a refusal or a missing route is a broken test.
func (p probe) run() error {
	wait := dropWait
	if p.allowed {
		wait = answerWait
	}
	conn, err := p.from.dial(p.protocol, freshPort(), p.to, wait)
	if err == nil {
		defer conn.Close()
		if p.protocol == udp {
			err = echo(conn, wait)
		}
	}
	if p.allowed && err == nil || !p.allowed && os.IsTimeout(err) {
		return nil
	}
	return fmt.Errorf("%s to %s over %s: want allowed=%t, got error %w", p.from.name, p.to, p.protocol, p.allowed, err)
}

func runAll(groups ...[]probe) error {
	var (
		running  sync.WaitGroup
		mu       sync.Mutex
		failures []error
	)
	for _, group := range groups {
		for _, p := range group {
			running.Go(func() {
				err := p.run()
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
			})
		}
	}
	running.Wait()
	return errors.Join(failures...)
}

// expect waits until all the probes go as they should at once.
func expect(tb testing.TB, groups ...[]probe) {
	tb.Helper()
	controlplane.Eventually(tb, func(t *assert.CollectT) { assert.NoError(t, runAll(groups...)) })
}

// throughout fails if any probe goes wrong while the action runs. Only UDP shows a single lost packet.
func throughout(tb testing.TB, action func(), groups ...[]probe) {
	tb.Helper()
	ctx, stop := context.WithCancel(tb.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for _, group := range groups {
		running.Go(func() {
			for first := true; first || ctx.Err() == nil; first = false {
				if !assert.NoError(tb, runAll(group)) {
					return
				}
				time.Sleep(3 * time.Millisecond)
			}
		})
	}
	action()
}

// hold opens connections in both families and over both protocols, and returns a check that they still work.
func hold(tb testing.TB, from, to *host) (stillOpen func()) {
	tb.Helper()
	var conns []net.Conn
	for _, p := range allowed(from, to, 80) {
		conn, err := from.dial(p.protocol, freshPort(), p.to, answerWait)
		require.NoError(tb, err)
		tb.Cleanup(func() { conn.Close() })
		conns = append(conns, conn)
	}
	stillOpen = func() {
		tb.Helper()
		for _, conn := range conns {
			assert.NoError(tb, echo(conn, answerWait))
		}
	}
	stillOpen()
	return stillOpen
}
