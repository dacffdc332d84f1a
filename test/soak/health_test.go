//go:build soak

package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podfitter/podfitter/test/controlplane"
)

var (
	noCrash    = required("No crash, panic or data race")
	staysFlat  = required("Memory and goroutines stay flat")
	staysQuiet = required("No writes once quiet")
)

// gauge is something that a leak makes grow. Its slack covers a replica that has just started, and has yet to fill its pools.
type gauge struct {
	name, metric string
	unit, slack  float64
}

var gauges = []gauge{
	{"live heap (MiB)", "go_gc_heap_live_bytes", 1 << 20, 4},
	{"goroutines", "go_goroutines", 1, 25},
	{"roots", "podfitter_certificate_roots", 1, 0},
}

// measureGrowth compares the lowest readings of the first and last third of a phase, since work in progress only adds.
func (r *run) measureGrowth(phase func()) {
	// A new leader starts its controllers, which is no leak.
	_, err := r.leader()
	r.ledger.judge(keepsWorking, err)
	time.Sleep(3 * time.Second)

	scrapes := make([][]controlplane.Metrics, len(r.replicas))
	measuring, stop := context.WithCancel(r.ctx)
	var scraping sync.WaitGroup
	for i, replica := range r.replicas {
		scraping.Go(func() {
			for ; measuring.Err() == nil; time.Sleep(max(time.Second, *duration/200)) {
				if metrics, err := replica.Metrics(measuring); err == nil {
					scrapes[i] = append(scrapes[i], metrics)
				}
			}
		})
	}
	phase()
	stop()
	scraping.Wait()

	for i, all := range scrapes {
		third := len(all) / 3
		if third == 0 {
			r.ledger.expect(staysFlat, false, "replica %d answered only %d scrapes", i, len(all))
			continue
		}
		for _, g := range gauges {
			var readings []float64
			for _, metrics := range all {
				readings = append(readings, metrics.Sum(g.metric, nil)/g.unit)
			}
			early, late := slices.Min(readings[:third]), slices.Min(readings[len(all)-third:])
			text := fmt.Sprintf("Replica %d, %s: %.1f, then %.1f", i, g.name, early, late)
			r.ledger.note("%s", text)
			r.ledger.expect(staysFlat, early > 0 && late <= early+g.slack, "%s", text)
		}
	}
}

const (
	// windDown outlasts the retirement of a root, a status that is held back, and an address's cool-down.
	windDown  = 40 * time.Second
	quietTime = 15 * time.Second
)

func (r *run) checkQuiet() {
	time.Sleep(windDown)
	since := time.Now()
	time.Sleep(quietTime)
	calls, err := r.APICalls(since)
	r.ledger.judge(keepsWorking, err)
	r.ledger.expect(staysQuiet, len(calls.To("leases")) > 0, "the audit log lacks even the Lease's renewals")
	writes := calls.Writes().Where(func(call controlplane.APICall) bool { return call.Resource != "leases" })
	r.ledger.expect(staysQuiet, len(writes) == 0, "%d writes, starting with %v", len(writes), writes[:min(len(writes), shownViolations)])
}

// checkExits stops the replicas, so their logs are complete afterwards.
func (r *run) checkExits() {
	for i, replica := range r.replicas {
		r.ledger.judge(noCrash, replica.Stop())
		logs := replica.Logs()
		for _, sign := range []string{"WARNING: DATA RACE", "panic", "fatal error:"} {
			_, after, found := strings.Cut(logs, sign)
			r.ledger.expect(noCrash, !found, "replica %d logged: %s%.3000s", i, sign, after)
		}
	}
}

// measureLoad times a request that podfitter has no part in. If that is slow, so is the machine.
func (r *run) measureLoad() func() {
	return func() {
		began := time.Now()
		_, err := r.Clientset.Discovery().ServerVersion()
		if took := time.Since(began); err == nil && took > time.Second/2 {
			r.ledger.did("overload: the API server took over 0.5s to tell its version")
			r.t.Log(clock(began), "Overload: the API server took", took.Round(time.Millisecond))
		}
		time.Sleep(pollInterval)
	}
}
