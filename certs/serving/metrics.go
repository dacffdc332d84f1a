package serving

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	expiry = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "podfitter_certificate_expiration_timestamp_seconds",
		Help: "When the certificate that this replica serves expires.",
	})
	trustedRoots = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "podfitter_certificate_roots",
		Help: "Roots that belong in caBundle. More than one means that a rotation is under way.",
	})
)

func recordMetrics(r *replica) {
	if r.presented != nil {
		expiry.Set(float64(r.presented.Certificate().NotAfter.Unix()))
	}
	trustedRoots.Set(float64(len(r.stored.Roots)))
}
