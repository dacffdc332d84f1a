package enforcer

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/podfitter/podfitter/internal/firewall"
)

// These are registered with the collector, so that a manager does not report them.
var (
	repairs = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "podfitter_policy_table_repairs_total",
		Help: "Times the nftables table was replaced because something else had changed it.",
	})
	failures = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "podfitter_policy_table_failures_total",
		Help: "Times the nftables table could not be written.",
	})

	enforcing = prometheus.NewDesc("podfitter_policy_enforcing",
		"Whether this node enforces all that it should.", nil, nil)
	isolatedPods = prometheus.NewDesc("podfitter_policy_isolated_pods",
		"Pods on this node that are isolated.", []string{"direction"}, nil)
	ignoredEntries = prometheus.NewDesc("podfitter_policy_ignored_entries",
		"Entries of this node's policies that allow nothing because they are invalid or not supported.", nil, nil)
	droppedPackets = prometheus.NewDesc("podfitter_policy_dropped_packets_total",
		"Packets denied, by local pod. Without a pod, those of addresses that strict mode holds.", []string{"direction", "pod_namespace", "pod_name"}, nil)
)

// collector reads the kernel's counters on each scrape, so a pod's series go when it does.
type collector struct{ *enforcer }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{repairs.Desc(), failures.Desc(), enforcing, isolatedPods, ignoredEntries, droppedPackets} {
		out <- description
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	now := c.state.Load()
	var healthy float64
	if now.problem == nil {
		healthy = 1
	}
	out <- repairs
	out <- failures
	out <- prometheus.MustNewConstMetric(enforcing, prometheus.GaugeValue, healthy)
	out <- prometheus.MustNewConstMetric(ignoredEntries, prometheus.GaugeValue, float64(len(now.plan.ignored)))

	// If the counters cannot be read, the other metrics matter all the more.
	drops, err := c.table.Drops()
	for _, direction := range firewall.Directions {
		count := func(uid string, pod plannedPod) {
			if err == nil {
				out <- prometheus.MustNewConstMetric(droppedPackets, prometheus.CounterValue, float64(drops.Of(uid, direction)), direction.String(), pod.namespace, pod.name)
			}
		}
		if len(now.plan.Rules.Held) > 0 {
			count("", plannedPod{})
		}
		var isolated float64
		for i, pod := range now.plan.Rules.Pods {
			if pod.Sides[direction].Isolated {
				isolated++
				count(pod.UID, now.plan.pods[i])
			}
		}
		out <- prometheus.MustNewConstMetric(isolatedPods, prometheus.GaugeValue, isolated, direction.String())
	}
}
