package cniconfig

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	addressesMetric = prometheus.NewDesc("podfitter_cni_addresses", "Addresses that a node holds for pods, by state.", []string{"node", "state"}, nil)
	capacityMetric  = prometheus.NewDesc("podfitter_cni_capacity", "Pods that a node can give an address.", []string{"node"}, nil)
	waitingMetric   = prometheus.NewDesc("podfitter_cni_waiting_pods", "Pods on a node that wait for an address.", []string{"node"}, nil)
	standingMetric  = prometheus.NewDesc("podfitter_cni_standing_down", "1 on the leader while EKS's own controller is present.", nil, nil)
)

// collector reads the books when scraped, so a node's series end with it.
type collector struct{ *reconciler }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{addressesMetric, capacityMetric, waitingMetric, standingMetric} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	standingDown := 0
	if c.config.Rival(time.Now()) != nil {
		standingDown = 1
	}
	gauge(standingMetric, standingDown)

	for _, name := range c.nodeNames() {
		// Locking for each node keeps a scrape from holding up pods.
		c.mu.Lock()
		h := c.hosts[name]
		if h == nil {
			c.mu.Unlock()
			continue
		}
		counts := h.pool.Counts()
		capacity, _ := h.pool.Capacity()
		c.mu.Unlock()
		gauge(addressesMetric, counts.Used, name, "used")
		gauge(addressesMetric, counts.Warm, name, "warm")
		gauge(addressesMetric, counts.Cooling, name, "cooling")
		gauge(addressesMetric, counts.Unconfirmed, name, "unconfirmed")
		gauge(capacityMetric, capacity, name)
		gauge(waitingMetric, counts.Waiting, name)
	}
}
