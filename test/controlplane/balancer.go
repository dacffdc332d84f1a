package controlplane

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
)

// Balancer puts replicas behind one address. As with a Service, taking one
// out stops new connections to it and leaves existing ones alone.
type Balancer struct {
	// URL is for [ManagerOptions.WebhookURL].
	URL string

	mu        sync.Mutex
	endpoints []string
	replies   sync.RWMutex
}

// NewBalancer starts one without endpoints. It stops with the control plane.
func (c *ControlPlane) NewBalancer(ctx context.Context) (*Balancer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c.onStop(func() { _ = listener.Close() })
	b := &Balancer{URL: "https://" + listener.Addr().String()}
	go func() {
		for turn := 0; ; turn++ {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(context.WithoutCancel(ctx), front, turn)
		}
	}()
	return b, nil
}

// SetEndpoint puts a replica in, or takes it out.
func (b *Balancer) SetEndpoint(m *Manager, ready bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endpoints = slices.DeleteFunc(slices.Clone(b.endpoints), func(address string) bool { return address == m.WebhookAddress })
	if ready {
		b.endpoints = append(b.endpoints, m.WebhookAddress)
	}
}

// Endpoints lists the addresses that get new connections.
func (b *Balancer) Endpoints() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.endpoints
}

// HoldReplies keeps what replicas send on its way, as a slow network would, until release is called.
func (b *Balancer) HoldReplies() (release func()) {
	b.replies.Lock()
	return sync.OnceFunc(b.replies.Unlock)
}

// gated is a writer that waits while its gate is locked.
type gated struct {
	io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(data []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.Writer.Write(data)
}

func (b *Balancer) forward(ctx context.Context, front net.Conn, turn int) {
	defer front.Close()
	endpoints := b.Endpoints()
	if len(endpoints) == 0 {
		return
	}
	back, err := new(net.Dialer).DialContext(ctx, "tcp", endpoints[turn%len(endpoints)])
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(back, front)
		_ = back.Close()
	}()
	_, _ = io.Copy(gated{front, &b.replies}, back)
}
