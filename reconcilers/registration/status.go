package registration

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/podfitter/podfitter/internal/install"
)

var (
	closedGauge = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "podfitter_closed_namespaces",
		Help: "Namespaces where pods are refused while podfitter is down.",
	})
	writesTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "podfitter_registration_writes_total",
		Help: "Writes to the webhook configurations. A steady rate means that something is reverting them.",
	}, []string{"kind"})
)

// status is what the rest of the process can learn about the registration.
type status struct {
	onChange   []func()
	registered atomic.Bool

	mu     sync.RWMutex
	closed sets.Set[string]
}

// Closed reports whether the configuration, as last observed from the API
// server, refuses pods in the namespace while podfitter is down.
func (s *status) Closed(namespace string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.closed.Has(namespace)
}

// OnChange registers, before the manager starts, a function to call whenever an
// answer of Closed may have changed. It must not block.
func (s *status) OnChange(notify func()) { s.onChange = append(s.onChange, notify) }

// Registered fails until the configurations have once been seen up to date,
// and while a namespace that has a proxy resource is open.
func (r *Reconciler) Registered() error {
	if !r.registered.Load() || slices.ContainsFunc(r.withResources(), func(namespace string) bool { return !r.Closed(namespace) }) {
		return fmt.Errorf("the webhook configurations named %s are missing or not up to date yet", install.Name)
	}
	return nil
}

func (s *status) observeClosed(closed sets.Set[string]) {
	s.mu.Lock()
	changed := !closed.Equal(s.closed)
	s.closed = closed
	s.mu.Unlock()

	if changed {
		closedGauge.Set(float64(closed.Len()))
		for _, notify := range s.onChange {
			notify()
		}
	}
}
