//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	noMissedRollout   = required("No missed rollout")
	noNeedlessRollout = required("No needless rollout")
)

// subject is a Deployment whose rollouts are counted. An episode gives it at most
// three, since podfitter holds further ones back for longer and longer.
type subject struct {
	*episode
	deployment string
	// fits says what is wrong with a pod, as things stand.
	fits func(*corev1.Pod) error
	// excused counts the rollouts that faults have made necessary. It may be nil.
	excused func() int

	pods            []corev1.Pod
	revision, asked int
}

// settle waits until the Deployment has just its replicas, all of them fit and none of them old.
func (s *subject) settle(old []corev1.Pod) error {
	return s.eventually(func() error {
		var deployment appsv1.Deployment
		var list corev1.PodList
		if err := s.get(s.deployment, &deployment); err != nil {
			return err
		}
		if err := s.Client.List(s.ctx, &list, client.InNamespace(s.namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)); err != nil {
			return err
		}
		want, status := *deployment.Spec.Replicas, deployment.Status
		if status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != want || status.ReadyReplicas != want || len(list.Items) != int(want) {
			return fmt.Errorf("%s has %d pods, of which %d are updated, and wants %d", s.deployment, len(list.Items), status.UpdatedReplicas, want)
		}
		for _, pod := range list.Items {
			if slices.ContainsFunc(old, func(other corev1.Pod) bool { return other.UID == pod.UID }) {
				return fmt.Errorf("pod %s was not replaced", pod.Name)
			}
			if err := s.fits(&pod); err != nil {
				return err
			}
		}
		// The Deployment controller does this counting.
		revision, err := strconv.Atoi(deployment.Annotations["deployment.kubernetes.io/revision"])
		s.pods, s.revision = list.Items, revision
		return err
	})
}

// rolls makes a step of a change that must replace every pod, in one rollout.
func (s *subject) rolls(action string, change func() error) func() error {
	return func() error {
		s.ledger.did(action)
		if err := change(); err != nil {
			return err
		}
		s.asked++
		err := s.settle(s.pods)
		s.ledger.judge(noMissedRollout, s.explain(err))
		if err != nil {
			return errors.New("given up after a missed rollout")
		}
		return s.count(action)
	}
}

// stays makes a step of a change that must start no rollout.
func (s *subject) stays(action string, change func() error) func() error {
	return func() error {
		s.ledger.did(action)
		return inTurn(change, func() error { return s.count(action) })
	}
}

// count goes by the total, so a rollout that comes late is caught at the next step.
func (s *subject) count(action string) error {
	time.Sleep(2 * rolloutDelay)
	if err := s.settle(nil); err != nil {
		return err
	}
	allowed := s.asked
	if s.excused != nil {
		allowed += s.excused()
	}
	s.ledger.expect(noNeedlessRollout, s.revision-1 <= allowed, "%s/%s had %d rollouts and needed %d, after %q", s.namespace, s.deployment, s.revision-1, allowed, action)
	return nil
}

func (s *subject) losesPod() func() error {
	return s.stays("pod deletions", func() error {
		return inTurn(func() error { return s.delete(&s.pods[0]) }, func() error { return s.settle(s.pods[:1]) })
	})
}
