package work

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/podfitter/podfitter/internal/manifest"
)

var (
	changes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "podfitter_work_changes_total",
		Help: "Changes made to placed objects, by action.",
	}, []string{"action"})

	orphans = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "podfitter_work_orphans_total",
		Help: "Works that vanished from the hub and left their objects behind.",
	}, []string{"member"})

	hubReachable = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "podfitter_work_hub_reachable",
		Help: "Whether the hub answered the leader's last request about membership.",
	}, []string{"member"})
)

func (p *pass) noteChange(key manifest.Key, action string) {
	changes.WithLabelValues(action).Inc()
	log := p.log
	if action == "created" || action == "updated" {
		log = log.V(1)
	}
	log.Info("Changed an object", "object", key.String(), "action", action)
}
