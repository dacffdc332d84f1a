package netpol

import (
	"math"
	"slices"
	"testing"
	"time"
)

// Latencies has one entry for each iteration of a benchmark.
type Latencies []time.Duration

// Report puts percentiles in place of the time per iteration, which includes setting up.
func (l Latencies) Report(b *testing.B) {
	slices.Sort(l)
	for unit, fraction := range map[string]float64{"p50-ms": 0.5, "p99-ms": 0.99, "max-ms": 1} {
		b.ReportMetric(l[int(math.Ceil(fraction*float64(len(l))))-1].Seconds()*1000, unit)
	}
	b.ReportMetric(0, "ns/op")
}
