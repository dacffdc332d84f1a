package webhooks

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	admissions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "podfitter_admissions_total",
		Help: "Pod admission reviews, by outcome.",
	}, []string{"outcome"})

	mutated   = admissions.WithLabelValues("mutated")
	unchanged = admissions.WithLabelValues("unchanged")
	degraded  = admissions.WithLabelValues("degraded")
	denied    = admissions.WithLabelValues("denied")
	failed    = admissions.WithLabelValues("error")
)
