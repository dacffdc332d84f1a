// Package enforcer turns the PolicyEndpoints that have targets on one node into that node's firewall.
package enforcer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/watched"
)

const (
	// A change is applied at once. Those that follow within cooldown share a transaction.
	cooldown = 10 * time.Millisecond
	// checkInterval is how often the table and the host are checked, and a failure is retried.
	checkInterval = 2 * time.Second
)

var errUnread = errors.New("the Node, its pods and the PolicyEndpoints have not been read yet, so the rules stay as they were: " +
	"check that the API server is reachable and that the CRD policyendpoints.networking.k8s.aws is installed")

// signal wakes a goroutine without waiting for it.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

type enforcer struct {
	Options
	log     logr.Logger
	events  report.Events
	cluster *watched.Cluster

	planner    *Planner
	nodes      *watched.Table[Node, watched.NoIndex]
	daemonSets *watched.Table[daemonSet, watched.NoIndex]
	changed    signal

	sawDaemonSet atomic.Bool
	// listed has the namespaces whose slices have been read, as its keys.
	listed sync.Map

	table   firewall.Table
	applied bool
	purger  *purger
	// These two are the outcome of the latest check of the host.
	bridges     []uint32
	hostProblem error
	state       atomic.Pointer[state]
}

// state is what the probe, the metrics and the rules command see.
type state struct {
	// plan is the one last applied.
	plan *Plan
	// problem is why the node does not enforce all that it should.
	problem error
}

// Start touches nothing until it knows the whole picture, and leaves the table in place when it ends.
func (e *enforcer) Start(ctx context.Context) error {
	if e.cluster.WaitUntilFilled(ctx) == nil {
		go e.purger.run(ctx, e.log)
		e.run(ctx)
	}
	if !e.dismissed(context.WithoutCancel(ctx)) {
		return nil
	}
	e.log.Info("Removing the rules, because the DaemonSet is gone or no longer covers this node")
	return e.table.Remove()
}

func (e *enforcer) run(ctx context.Context) {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	e.sync(true)
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.changed:
			e.sync(false)
			time.Sleep(cooldown)
		case <-ticker.C:
			if drift := e.table.Drift(); drift != "" {
				e.log.Info("Repairing the table", "difference", drift)
				repairs.Inc()
			}
			e.sync(true)
		}
	}
}

func (e *enforcer) sync(checkHost bool) {
	last := e.state.Load()
	node := e.nodes.Get("", e.NodeName)
	if node == nil || len(node.primary) == 0 {
		e.report(last.plan, fmt.Errorf("the Node %s does not exist or has no address, so the rules stay as they were", e.NodeName))
		return
	}
	// The table of an earlier process may protect those pods. Once it is replaced, they must not hold up the others.
	unlisted := e.checkListed()
	if unlisted != nil && !e.applied {
		e.report(last.plan, unlisted)
		return
	}
	plan := e.planner.Plan(node)
	if checkHost {
		e.bridges, e.hostProblem = firewall.InspectHost(plan.Rules.Pods)
	}
	plan.Rules.Bridges = e.bridges
	if err := e.apply(plan); err != nil {
		e.report(last.plan, err)
		return
	}
	if !slices.Equal(plan.ignored, last.plan.ignored) {
		e.reportIgnored(sets.List(sets.New(plan.ignored...).Delete(last.plan.ignored...)))
	}
	var unheld error
	if e.Mode == Strict && len(node.podRanges) == 0 {
		unheld = fmt.Errorf("strict mode cannot hold a pod until its address is reported, since the Node %s has no spec.podCIDRs: use standard mode", e.NodeName)
	}
	e.report(plan, cmp.Or(unlisted, e.hostProblem, unheld, e.purger.failure()))
}

// checkListed passes over a namespace without pods here, which may have been deleted, and its RoleBinding with it.
func (e *enforcer) checkListed() error {
	for _, namespace := range e.Scope.Namespaces {
		if _, ok := e.listed.Load(namespace); !ok && e.planner.Pods.Membership(namespace) != 0 {
			return fmt.Errorf("the PolicyEndpoints of namespace %s cannot be read: restore its RoleBinding podfitter-node-slices with helm upgrade", namespace)
		}
	}
	return nil
}

func (e *enforcer) apply(plan *Plan) error {
	vacated, err := e.table.Apply(&plan.Rules)
	if err != nil {
		// Something else may have changed the table. The second attempt replaces it.
		e.log.V(1).Info("Replacing the table", "reason", err.Error())
		if vacated, err = e.table.Apply(&plan.Rules); err != nil {
			failures.Inc()
			return err
		}
		repairs.Inc()
	}
	e.applied = true
	e.purger.follow(&plan.Rules, vacated)
	return nil
}

func (e *enforcer) report(plan *Plan, problem error) {
	last := e.state.Swap(&state{plan, problem})
	switch {
	case fmt.Sprint(problem) == fmt.Sprint(last.problem):
	case problem == nil:
		e.log.Info("Enforcing", "mode", e.Mode, "pods", len(plan.pods))
	default:
		e.log.Error(problem, "Cannot enforce")
		e.warn("CannotEnforce", problem.Error())
	}
}

func (e *enforcer) reportIgnored(entries []string) {
	if len(entries) > 0 {
		e.log.Info("Some entries allow nothing", "count", len(entries), "first", entries[0])
		e.warn("EntryIgnored", entries[0])
	}
}

// warn puts the event on the DaemonSet, where those of all nodes are seen together.
func (e *enforcer) warn(reason, text string) {
	if own := e.ownDaemonSet(); own != nil {
		e.events.Warning(&own.reference, reason, "Node "+e.NodeName+": "+text)
	}
}

func (e *enforcer) ready(*http.Request) error { return e.state.Load().problem }
