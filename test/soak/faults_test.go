//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

type fault struct {
	name    string
	inflict func(*run) error
}

var (
	// survivableFaults end no process.
	survivableFaults = []fault{
		{"rotate the leaf", (*run).rotateLeaf},
		{"rotate the CA", (*run).rotateAuthority},
		{"delete the serving Secret", (*run).deleteServingSecret},
		{"revert the webhook configuration", (*run).revert},
	}
	allFaults = append([]fault{
		{"revert it while the replicas stall", (*run).revertWhileStalled},
		{"kill the leader", (*run).killLeader},
		{"restart both replicas gracefully", (*run).restartReplicas},
		// Watches are at their slowest just after the restart.
		{"restart the API server, and revert at once", func(r *run) error {
			return r.admissions.during(unwatched, func() error { return errors.Join(r.restartAPIServer(4*time.Second), r.revert()) })
		}},
		{"stop the API server until the Lease is lost", func(r *run) error { return r.restartAPIServer(12 * time.Second) }},
	}, survivableFaults...)
)

// inflict goes through the faults in shuffled rounds until the deadline, and finishes the first round in any case.
func (r *run) inflict(faults []fault, deadline time.Time) {
	for round := 0; ; round++ {
		for _, i := range r.order.Perm(len(faults)) {
			if round > 0 && time.Now().After(deadline) {
				return
			}
			// The pause keeps one fault's excuse from covering the next.
			time.Sleep(aftermath + time.Duration(1000+r.order.IntN(2000))*time.Millisecond)
			r.t.Log(clock(time.Now()), faults[i].name)
			r.ledger.did("fault: " + faults[i].name)
			err := faults[i].inflict(r)
			r.ledger.expect(keepsWorking, err == nil, "%s: %v", faults[i].name, err)
			for _, replica := range r.replicas {
				r.ledger.expect(noCrash, replica.Running(), "a replica had exited after %q", faults[i].name)
			}
			r.ledger.judge(keepsWorking, r.revive())
		}
	}
}

// revive does a kubelet's part for replicas that have exited.
func (r *run) revive() (errs error) {
	for _, replica := range r.replicas {
		if !replica.Running() {
			r.balancer.SetEndpoint(replica, false)
			errs = errors.Join(errs, r.start(replica))
		}
	}
	return errs
}

func (r *run) leader() (leader *controlplane.Manager, err error) {
	err = r.eventually(func() error {
		i := slices.IndexFunc(r.replicas, func(replica *controlplane.Manager) bool {
			metrics, err := replica.Metrics(r.ctx)
			return err == nil && metrics.Sum("leader_election_master_status", nil) == 1
		})
		if i < 0 {
			return errors.New("no replica leads")
		}
		leader = r.replicas[i]
		return nil
	})
	return leader, err
}

func (r *run) killLeader() error {
	leader, err := r.leader()
	if err != nil {
		return err
	}
	err = r.admissions.during(outage, func() error {
		leader.Kill()
		r.balancer.SetEndpoint(leader, false)
		return nil
	})
	return errors.Join(err, r.start(leader))
}

func (r *run) restartReplicas() error {
	for _, replica := range r.replicas {
		// A Service hears of a pod's end a little after the pod does.
		removal := time.AfterFunc(200*time.Millisecond, func() { r.balancer.SetEndpoint(replica, false) })
		err := replica.Stop()
		removal.Stop()
		r.ledger.judge(noCrash, err)
		if err := r.start(replica); err != nil {
			return err
		}
	}
	return nil
}

// restartAPIServer lasts until the Lease is renewed, since a leader that could not renew it in time exits.
func (r *run) restartAPIServer(downtime time.Duration) error {
	return r.admissions.during(outage, func() error {
		if err := r.RestartAPIServer(r.ctx, downtime); err != nil {
			return err
		}
		back := time.Now()
		return r.eventually(func() error {
			var lease coordinationv1.Lease
			if err := errors.Join(r.revive(), r.Client.Get(r.ctx, client.ObjectKey{Namespace: install.DefaultSystemNamespace, Name: install.Name}, &lease)); err != nil {
				return err
			}
			if holder := lease.Spec.HolderIdentity; holder == nil || *holder == "" || lease.Spec.RenewTime.Time.Before(back) {
				return fmt.Errorf("nobody has renewed the Lease since %s", clock(back))
			}
			return nil
		})
	})
}
