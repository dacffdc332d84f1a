package rollout

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/podfitter/podfitter/internal/rollout"
)

var (
	factory = promauto.With(metrics.Registry)

	staleWorkloads = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "podfitter_stale_workloads",
		Help: "Workloads with pods whose proxy or config is out of date, by why those pods are still there.",
	}, []string{"reason"})
	rolloutsStarted = factory.NewCounter(prometheus.CounterOpts{
		Name: "podfitter_rollouts_total",
		Help: "Rollouts started.",
	})
	rolloutsUnderWay = factory.NewGauge(prometheus.GaugeOpts{
		Name: "podfitter_rollouts_in_progress",
		Help: "Rollouts that count towards the cluster-wide limit.",
	})
	podsEvicted = factory.NewCounter(prometheus.CounterOpts{
		Name: "podfitter_evictions_total",
		Help: "Stale pods evicted.",
	})
)

// countStale moves a workload from one reason to another. An empty reason is not counted.
func countStale(from, to rollout.Reason) {
	if from != "" {
		staleWorkloads.WithLabelValues(string(from)).Dec()
	}
	if to != "" {
		staleWorkloads.WithLabelValues(string(to)).Inc()
	}
}
