package main

import (
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/podfitter/podfitter/internal/tracing"
	"github.com/podfitter/podfitter/webhooks/intake"
)

// settleTime covers an API server that sees a webhook configuration just after we do.
const settleTime = 250 * time.Millisecond

// readyOnce passes once every condition has held, and from then on always. If
// tampering with the configuration made every replica unready, the Service would
// stay empty for seconds after a repair that takes milliseconds.
func readyOnce(conditions ...func() error) healthz.Checker {
	var mu sync.Mutex
	var ready bool
	var lastLogged time.Time
	started := time.Now()
	return func(*http.Request) error {
		mu.Lock()
		defer mu.Unlock()
		if ready {
			return nil
		}
		for _, condition := range conditions {
			if err := condition(); err != nil {
				// /readyz withholds the reason.
				if time.Since(started) > 10*time.Second && time.Since(lastLogged) > time.Minute {
					lastLogged = time.Now()
					slog.Warn("Not ready", "reason", err.Error())
				}
				return err
			}
		}
		time.Sleep(settleTime)
		ready = true
		return nil
	}
}

// drainingServer moves clients off their connections before it shuts down. The
// API server does not retry a review sent on a connection that is just being closed.
type drainingServer struct {
	webhook.Server
	draining atomic.Bool
	intake   intake.Limits
}

func (s *drainingServer) Register(path string, hook http.Handler) {
	hook = tracing.Webhook(path, s.intake.Guard(hook))
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		hook.ServeHTTP(w, r)
	}))
}

func (s *drainingServer) drain() { s.draining.Store(true) }

func (s *drainingServer) listening() error { return s.StartedChecker()(nil) }

func (s *drainingServer) notDraining(*http.Request) error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	return nil
}
