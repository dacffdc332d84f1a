package work

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cluster "github.com/podfitter/podfitter/api/cluster/v1beta1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/hub"
)

// The InternalMemberCluster is polled, not watched: a hub need not have the kind, or let us read it.
const membershipPoll = 3 * time.Second

// standing is this member's place in the fleet.
type standing string

const (
	// unknown: the hub has not answered yet.
	unknown standing = ""
	// standalone: the hub has no InternalMemberCluster for us.
	standalone standing = "standalone"
	joined     standing = "joined"
	left       standing = "left"
)

// applies reports whether a Work is ours to act on. After a leave the hub deletes the InternalMemberCluster
// and the Works in any order, so a restart in between must not take the Works up again.
func (s standing) applies(work *placement.Work) bool {
	return s == joined || s == standalone && !metav1.HasAnnotation(work.ObjectMeta, placement.ReleasedAnnotation)
}

// membership joins, sends heartbeats and leaves.
type membership struct {
	hub, member client.Client
	key         client.ObjectKey
	log         logr.Logger
	onChange    func()

	// mu is held for reading during every pass, so none is under way once a new standing is in force.
	mu       sync.RWMutex
	standing standing // written only by run
}

// hold keeps the standing from changing until done is called.
func (m *membership) hold() (s standing, done func()) {
	m.mu.RLock()
	return m.standing, m.mu.RUnlock
}

func (m *membership) run(ctx context.Context) error {
	var lastProblem string
	for {
		pause, err := m.poll(ctx)
		if err == nil {
			lastProblem = ""
		} else if err.Error() != lastProblem && ctx.Err() == nil && !apierrors.IsConflict(err) {
			lastProblem = err.Error()
			m.log.Error(err, "Cannot keep up membership of the fleet")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (m *membership) poll(ctx context.Context) (pause time.Duration, err error) {
	now, order, err := m.ask(ctx)
	if err != nil {
		hubReachable.WithLabelValues(m.key.Name).Set(0)
		return time.Second, err
	}
	hubReachable.WithLabelValues(m.key.Name).Set(1)
	if now != m.standing {
		m.mu.Lock()
		m.standing = now
		m.mu.Unlock()
		m.log.Info("Membership of the fleet", "standing", now, "hubNamespace", m.key.Namespace)
		m.onChange()
	}
	if order == nil {
		return membershipPoll, nil
	}

	period := time.Duration(max(order.Spec.HeartbeatPeriodSeconds, 1)) * time.Second
	pause = min(period, membershipPoll)
	agent := agentIn(&order.Status)
	current := reportsOn(agent, order.Generation)
	switch {
	case now == left:
		if err = m.releaseWorks(ctx); err == nil && !current {
			markLeft(agent, order.Generation)
			err = m.send(ctx, order)
		}
	case !current || time.Since(agent.LastReceivedHeartbeat.Time).Abs()+pause > period:
		nodes, healthErr := m.surveyNodes(ctx)
		markJoined(&order.Status, order.Generation, nodes, healthErr)
		err = m.send(ctx, order)
	}
	return pause, err
}

// ask reads the hub's order, which is nil for a standalone member.
func (m *membership) ask(ctx context.Context) (standing, *cluster.InternalMemberCluster, error) {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	var order cluster.InternalMemberCluster
	switch err := m.hub.Get(ctx, m.key, &order); {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		// A hub, or a role, for Works alone is fine. One that gives that answer to everything is not.
		if _, err := hub.ListWorks(ctx, m.hub, m.key.Namespace, client.Limit(1)); err != nil {
			return unknown, nil, err
		}
		return standalone, nil, nil
	case err != nil:
		return unknown, nil, fmt.Errorf("reading %s %s from the hub: %w", cluster.Kind, m.key, err)
	case order.Spec.State == cluster.Join:
		return joined, &order, nil
	case order.Spec.State == cluster.Leave:
		return left, &order, nil
	default:
		return unknown, nil, fmt.Errorf("%s %s has state %q, which is neither Join nor Leave", cluster.Kind, m.key, order.Spec.State)
	}
}

// releaseWorks lets the hub delete our namespace. What the Works placed stays.
func (m *membership) releaseWorks(ctx context.Context) error {
	works, err := hub.ListWorks(ctx, m.hub, m.key.Namespace)
	for _, work := range works {
		if controllerutil.ContainsFinalizer(&work, placement.Finalizer) {
			err = errors.Join(err, hub.Release(ctx, m.hub, &work, placement.ReleasedAnnotation))
		}
	}
	return err
}

func (m *membership) send(ctx context.Context, order *cluster.InternalMemberCluster) error {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	patch, err := statusPatch(order, order.Status)
	if err == nil {
		err = m.hub.Status().Patch(ctx, order, patch)
	}
	if err != nil {
		return fmt.Errorf("writing the status of %s %s: %w", cluster.Kind, m.key, err)
	}
	return nil
}
