//go:build soak

// Package soak churns every feature against two replicas while it breaks things.
// Its checks go by the API server's objects and audit log, not by what podfitter says of itself.
package soak

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

var (
	duration = flag.Duration("duration", 10*time.Minute, "how long to churn; a short run lasts until each fault has had a turn")
	seed     = flag.Int("seed", 1, "decides the order of faults and the steps of each episode")
	lanes    = flag.Int("lanes", 3, "episodes under way at once, for each feature")
	patience = flag.Duration("patience", 2*time.Minute, "how long anything without a promised time may take")
)

// feature is one part of podfitter under churn.
type feature interface {
	// setUp makes what its episodes share, and starts its watches. The replicas are ready by then.
	setUp(r *run, namespace string) error
	// churn takes some objects through their life, and judges each step. Several run at once.
	churn(e *episode) error
}

// Each of these gets a namespace of its name.
var features = []struct {
	name string
	feature
}{
	{"auth-proxy", &authProxy{}},
	{"any-proxy", anyProxy{}},
	{"config-hash", configHash{}},
	{"agent", agents{}},
	{"work", works{}},
	{"policy-endpoints", &policies{}},
	{"cni-config", &windowsPods{}},
}

func TestSoak(t *testing.T) {
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	all := install.AllFeatures()
	r := startRun(t, ec2.Environment(server.URL), "--features="+all.String(), "--member-name="+memberName, "--prune-grace="+pruneGrace.String())
	defer r.ledger.report(t, os.Stdout)
	for _, f := range features {
		require.NoError(t, r.CreateNamespace(t.Context(), f.name))
		require.NoError(t, f.setUp(r, f.name), "setting up %s", f.name)
	}

	stop := r.startChurn()
	began := time.Now()
	r.inflict(allFaults, began.Add(*duration*2/3))
	// Only a process that lives on can show a leak.
	r.measureGrowth(func() {
		r.inflict(survivableFaults, time.Now().Add(*duration/3))
		// Roots pile up for as long as each rotation comes before the last has ended.
		time.Sleep(windDown)
	})
	stop()
	r.ledger.note("Churned for %s with seed %d and %d lanes", time.Since(began).Round(time.Second), *seed, *lanes)

	r.checkQuiet()
	r.checkExits()
	r.checkFailedAdmissions()
	r.checkSecrets()
}

// startChurn returns a function that lets the episodes under way finish. Their objects stay for the last checks.
func (r *run) startChurn() (stop func()) {
	churning, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	for _, task := range r.background {
		running.Go(func() {
			for churning.Err() == nil {
				task()
			}
		})
	}
	for i, f := range features {
		for lane := range *lanes {
			random := fixture.NewRandom(*seed<<16 | (i+1)<<8 | lane)
			running.Go(func() {
				for serial := 0; ; serial++ {
					e := &episode{run: r, Random: random, namespace: f.name, name: fmt.Sprintf("e%d-%d", lane, serial)}
					r.ledger.did(f.name + " episodes")
					r.ledger.judge(keepsWorking, e.explain(f.churn(e)))
					if churning.Err() != nil {
						return
					}
					r.ledger.judge(keepsWorking, e.explain(e.cleanUp()))
				}
			})
		}
	}
	return func() {
		cancel()
		running.Wait()
	}
}
