package main

import (
	"log/slog"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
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
