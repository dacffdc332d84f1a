// Package server serves the webhooks, and stops without losing a review.
//
// The API server does not repeat a review that it sent on a connection just as
// the other end closed it. So this end never closes one without an answer.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/podfitter/podfitter/internal/tracing"
	"github.com/podfitter/podfitter/webhooks/intake"
)

const (
	// idleTimeout outlasts the 90 s for which the API server keeps a connection, used or not.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Server is a [webhook.Server].
type Server struct {
	// controller-runtime's server routes and measures requests, but is never started.
	webhook.Server

	routes              *http.ServeMux
	address             string
	tls                 *tls.Config
	intake              intake.Limits
	listening, draining atomic.Bool
}

// New returns a server that is to listen on address.
func New(address string, tlsOptions []func(*tls.Config)) *Server {
	config := new(tls.Config)
	for _, apply := range tlsOptions {
		apply(config)
	}
	routes := http.NewServeMux()
	return &Server{Server: webhook.NewServer(webhook.Options{WebhookMux: routes}), routes: routes, address: address, tls: config}
}

// Register serves a hook, within the limits on requests.
func (s *Server) Register(path string, hook http.Handler) {
	hook = tracing.Webhook(path, s.intake.Guard(hook))
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		hook.ServeHTTP(w, r)
	}))
}

// Start serves until ctx ends, and then until the reviews under way are answered.
func (s *Server) Start(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.address)
	if err != nil {
		return fmt.Errorf("serving webhooks: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.listening.Store(true)
	slog.Info("Serving webhooks", "address", s.address)

	open := newConnections(ctx)
	server := &http.Server{
		Handler: s.routes, ConnState: open.track,
		IdleTimeout: idleTimeout, ReadHeaderTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	if err := server.Serve(tls.NewListener(listener, s.tls)); ctx.Err() == nil {
		return fmt.Errorf("serving webhooks: %w", err)
	}
	open.wait()
	return nil
}

// StartedChecker passes once the server listens.
func (s *Server) StartedChecker() healthz.Checker {
	return func(*http.Request) error {
		if !s.listening.Load() {
			return errors.New("the webhook server is not listening yet")
		}
		return nil
	}
}

// Drain has each client reconnect after its next review, which takes it to another replica.
func (s *Server) Drain() { s.draining.Store(true) }

// NotDraining is a readiness check.
func (s *Server) NotDraining(*http.Request) error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	return nil
}
