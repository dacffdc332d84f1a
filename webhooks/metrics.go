package webhooks

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/podfitter/podfitter/internal/tracing"
)

var (
	admissions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "podfitter_admissions_total",
		Help: "Pod admission reviews, by outcome.",
	}, []string{"outcome"})

	mutated   = newOutcome("mutated")
	unchanged = newOutcome("unchanged")
	degraded  = newOutcome("degraded")
	denied    = newOutcome("denied")
	failed    = newOutcome("error")
)

// outcome is one way for a review to end.
type outcome struct {
	name string
	prometheus.Counter
}

func newOutcome(name string) outcome { return outcome{name, admissions.WithLabelValues(name)} }

func (o outcome) record(ctx context.Context, namespace string, cause error) {
	o.Inc()
	tracing.Admitted(ctx, namespace, o.name, cause)
}
