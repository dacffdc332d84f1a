package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// farewell is written before any request. A client that has sent none drops the connection.
	// One whose review is already on its way takes it for the reply, and client-go then sends the review again.
	farewell = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
	// linger is how long a client has to hang up after that.
	linger = time.Second
)

// connections bids each open connection farewell once closing ends.
type connections struct {
	closing context.Context
	open    sync.WaitGroup

	mu     sync.Mutex
	byConn map[net.Conn]*connection
}

type connection struct {
	// turn is held from a request's arrival until its reply is whole, or else for the farewell.
	turn      sync.Mutex
	answering bool
	forget    func() bool
}

func newConnections(closing context.Context) *connections {
	return &connections{closing: closing, byConn: map[net.Conn]*connection{}}
}

// track is an [http.Server.ConnState], whose calls for one connection never overlap.
func (cs *connections) track(conn net.Conn, state http.ConnState) {
	c := cs.update(conn, state)
	if c.answering {
		c.turn.Unlock()
	}
	if c.answering = state == http.StateActive; c.answering {
		c.turn.Lock()
	}
}

func (cs *connections) update(conn net.Conn, state http.ConnState) *connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byConn[conn]
	switch state {
	case http.StateNew:
		c = new(connection)
		c.forget = context.AfterFunc(cs.closing, func() { c.bidFarewell(conn) })
		cs.byConn[conn] = c
		cs.open.Add(1)
	case http.StateClosed:
		c.forget()
		delete(cs.byConn, conn)
		cs.open.Done()
	}
	return c
}

func (c *connection) bidFarewell(conn net.Conn) {
	c.turn.Lock()
	defer c.turn.Unlock()
	// This also ends a write that waits for a handshake.
	time.AfterFunc(linger, func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, farewell)
}

// wait returns when all are closed. No more may be opened.
func (cs *connections) wait() { cs.open.Wait() }
