// Package agent runs Elastic Agents.
//
// A pass over an Agent takes the steps in pass.run in order. A step that cannot finish
// returns a hold, which leaves the running pods as they are but for their certificates.
// Everything that pods need reaches them through Secrets, so the rollout reconciler replaces them.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/elasticagent"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/watched"
)

const (
	// pollInterval is the wait for something that is not watched.
	pollInterval = 10 * time.Second
	// lagRetry is the wait when the API server knows something that the tables do not yet.
	lagRetry = 500 * time.Millisecond
)

// Reconciler works on one Agent at a time.
type Reconciler struct {
	Options
	tables
	client client.Client
	events report.Events
	waker  *watched.Waker[reconcile.Request]

	readers readers
	reviews *cache.Expiring
	calls   singleflight.Group
	turns   turns

	mu       sync.Mutex
	memories map[types.NamespacedName]*memory
}

// hold is why a pass stopped short, in words for the status.
type hold struct{ reason, message string }

func (h *hold) Error() string { return h.message }

func holdf(reason, format string, args ...any) error {
	return &hold{reason, fmt.Sprintf(format, args...)}
}

// errNoNews ends a pass that waits on something brief. The status stays as it is, so a restart does not make it flicker.
var errNoNews = errors.New("nothing is known yet")

// pass is one look at an Agent.
type pass struct {
	*Reconciler
	agent elasticagent.Agent
	now   time.Time
	// earlier is what the last pass knew, and memory is what this one has used of it or learnt.
	earlier, memory *memory

	inputs elasticagent.Inputs
	fleet  elastic.Fleet
	// server is the Agent that fleetServerRef names.
	server *resource
	// ownRoots verify the certificate of an Agent that is a Fleet Server.
	ownRoots certs.Bundle
	// written are the Secrets that this pass has put in place.
	written map[elasticagent.SecretRole]bool

	findings
	next time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored := r.agents.Get(request.Namespace, request.Name)
	if stored == nil || stored.DeletionTimestamp != nil || !stored.Managed() {
		r.remember(request.NamespacedName, nil)
		return reconcile.Result{}, nil
	}
	earlier := r.recall(stored)
	p := &pass{
		Reconciler: r, agent: stored.Agent, now: time.Now(), earlier: earlier, memory: earlier.successor(),
		written: map[elasticagent.SecretRole]bool{},
	}
	defer r.remember(request.NamespacedName, p.memory)

	err := p.run(ctx, stored.invalid)
	held, isHold := errors.AsType[*hold](err)
	switch {
	case errors.Is(err, errNoNews):
		return p.result(), nil
	case apierrors.IsConflict(err):
		p.lookAgain(lagRetry)
		return p.result(), nil
	case isHold:
		p.held, err = held, nil
	case err != nil:
		p.held = &hold{agentv1.ReasonRequestFailed, err.Error()}
	}
	if err := errors.Join(err, p.report(ctx)); err != nil {
		return reconcile.Result{}, err
	}
	return p.result(), nil
}

func (p *pass) run(ctx context.Context, invalid error) error {
	if invalid != nil {
		p.adviseOfUpkeep(p.renewInPlace(ctx))
		return holdf(agentv1.ReasonInvalid, "%v", invalid)
	}
	p.advice = p.agent.Warnings()
	if p.agent.Paused() {
		return p.pause(ctx)
	}
	// All that can refuse without the Service comes before the first write.
	for _, step := range []func(context.Context) error{
		p.resolveReferences, p.readConfig, p.readSecureSettings, p.enroll, p.obtainServiceToken,
		p.keepServer, p.keepClientAuthentication, p.deliver,
	} {
		if err := step(ctx); err != nil {
			if p.workload == nil && !errors.Is(err, errNoNews) && !apierrors.IsConflict(err) {
				p.upkeep(ctx, err)
			}
			return err
		}
	}
	return nil
}

// lookAgain has the next pass start no later than after the delay.
func (p *pass) lookAgain(delay time.Duration) { p.lookAgainAt(p.now.Add(delay)) }

func (p *pass) lookAgainAt(when time.Time) {
	if p.next.IsZero() || when.Before(p.next) {
		p.next = when
	}
}

func (p *pass) result() reconcile.Result {
	if p.next.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(p.next), inputDelay)}
}

func (p *pass) advise(format string, args ...any) {
	p.advice = append(p.advice, fmt.Sprintf(format, args...))
}
