package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

const (
	// Changes that never stop are acted on after this many delays.
	maxDelays = 10
	// missingRecheck is for config that only the next pod uses, which no index knows of. It costs no API call.
	missingRecheck = 2 * time.Second
	// evictionInterval spaces the evictions of one workload.
	evictionInterval = time.Second
	// rolloutHeadStart lets a rollout replace broken pods before they are evicted.
	rolloutHeadStart = 5 * time.Second
)

type action uint8

const (
	nothing action = iota
	// trigger starts a rollout and writes the record.
	trigger
	// note writes the record alone.
	note
	evict
)

// decision is the next step for a unit.
type decision struct {
	action action
	record record
	// pod is the one to evict, or one whose staleness justifies the trigger.
	pod     *workload.Pod
	verdict rollout.Verdict
	// wake is when to look again if nothing changes before.
	wake time.Time
}

func standing(reason rollout.Reason, message string) decision {
	return decision{verdict: rollout.Verdict{Reason: reason, Message: message}}
}

func wait(until time.Time, reason rollout.Reason, message string) decision {
	return decision{verdict: rollout.Verdict{Reason: reason, Message: message, Pending: true}, wake: until}
}

// situation is all that a decision depends on.
type situation struct {
	*assessment
	memory memory
	policy Policy
	now    time.Time
}

func (s situation) decide() decision {
	last := s.memory.lastRecord(s.Workload, s.now)
	due, broken := s.duePods(), s.brokenPods()
	if len(due) == 0 && !last.HeldSince.IsZero() && !s.Paused && s.policy.Mode == Apply {
		last.HeldSince = time.Time{} // The change was undone; the next one gets a whole pause.
		return decision{action: note, record: last}
	}
	switch settled := s.memory.settledAt(s.policy.Delay); {
	case len(s.stale) == 0 && s.obstacle.Reason == rollout.PodsRefused:
		return decision{verdict: s.obstacle}
	case len(s.stale) == 0:
		return decision{}
	case len(due)+len(broken) == 0:
		return s.leaveAlone()
	case s.Unobserved:
		return s.stalled(rollout.RolloutPending, "waiting for its controller to see its latest spec")
	case s.now.Before(settled):
		return wait(settled, rollout.RolloutPending, "waiting for changes to stop")
	case s.obstacle.Reason == rollout.ConfigMissing:
		return decision{verdict: s.obstacle, wake: s.now.Add(missingRecheck)}
	case s.obstacle.Reason != "":
		return decision{verdict: s.obstacle}
	case s.policy.Mode == Report:
		return standing(rollout.WouldRoll, "podfitter would replace the pods, but runs with --rollouts=report")
	case len(due) == 0:
		return s.evictBroken(broken, last)
	}

	var d decision
	// Writing a removed trigger again would start a loop with whatever removed it.
	switch removed := last.target() == s.target && last.removedFrom(s.Workload); {
	case removed && s.memory.trial.failed():
		d = standing(rollout.RolloutUndone, "the rollout was undone before any new pod was ready, so the old ones stay; fix the cause, or restart the workload")
	case removed || s.pinned || s.Method == workload.ByEviction:
		d = s.evictInTurn(due)
	default:
		d = s.roll(due, last)
	}
	if d.action == nothing && len(broken) > 0 && d.verdict.Reason != rollout.AttemptsExhausted {
		return s.evictBroken(broken, last)
	}
	return d
}

// duePods are those that podfitter should have replaced, and that the workload will not replace by itself.
func (s situation) duePods() []stalePod {
	rolls := s.Method == workload.ByTemplate || s.Method == workload.ByRestartAt || s.Method == workload.ByEviction
	// Pods from another operator will not tell of a resource once it is gone, so its trigger waits in the paused template.
	retiring := s.Method == workload.ByTemplate && slices.ContainsFunc(s.selecting, func(plan *sidecar.Plan) bool { return plan.Retiring() && plan.Rolls })
	if !rolls || s.Paused && !retiring {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.stale), func(pod stalePod) bool { return !pod.due() })
}

func (s situation) brokenPods() []stalePod {
	if s.Method == workload.Never {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.stale), func(pod stalePod) bool { return !pod.broken })
}

// leaveAlone explains stale pods that podfitter will do nothing about.
func (s situation) leaveAlone() decision {
	switch {
	case s.Method == workload.Never:
		return standing(rollout.NotRecreated, "nothing is known to recreate the pod, so recreate it yourself")
	case s.Method == workload.RunToCompletion:
		return standing(rollout.JobRunning, "a running Job is not interrupted; its next pods will be up to date")
	case s.Method == workload.OnDelete:
		return standing(rollout.OnDelete, "the update strategy is OnDelete, so delete the pods when it suits you")
	case s.Paused:
		return standing(rollout.Paused, "the workload is paused; it rolls when you resume it")
	case slices.ContainsFunc(s.stale, func(pod stalePod) bool { return pod.Superseded && !pod.Held }):
		return standing(rollout.RollingOut, "the workload is replacing its pods")
	case slices.ContainsFunc(s.stale, func(pod stalePod) bool { return pod.Held }):
		return standing(rollout.Partitioned, "the StatefulSet's partition holds the pods back; they roll when you lower it")
	}
	return standing(rollout.RolloutDisabled, "rolloutStrategy is None, so restart the workload when it suits you")
}

func (s situation) roll(due []stalePod, last record) decision {
	oldest := slices.MinFunc(due, func(a, b stalePod) int { return a.Created.Compare(b.Created) })
	tries := last.triesAt(s.target, oldest.Created)
	if tries >= maxTries {
		return exhausted()
	}
	if len(s.behind) == 0 && s.OptIn != nil && s.OptIn.Pause > 0 {
		if last.HeldSince.IsZero() {
			last.HeldSince = s.memory.staleSince
			d := wait(time.Time{}, rollout.RolloutPending, "the pause period has begun")
			d.action, d.record = note, last
			return d
		}
		if end := last.HeldSince.Add(s.OptIn.Pause); s.now.Before(end) {
			return wait(end, rollout.RolloutPending, "the pause period ends at "+end.UTC().Format(time.RFC3339))
		}
	}
	if end := last.notBefore(); s.now.Before(end) {
		return wait(end, rollout.BackingOff, "the workload has rolled often; the next rollout starts at "+end.UTC().Format(time.RFC3339))
	}
	d := standing(rollout.RollingOut, "the workload is replacing its pods")
	d.action, d.pod, d.record = trigger, oldest.Pod, last.next(s.target, s.takenTriggers(), tries, s.now)
	if earlier, undone := s.triggerBeforeChange(); undone {
		d.record.Trigger = earlier
	}
	return d
}

// takenTriggers would replace nothing: the template's, and those of stale pods, to which a workload would go back.
func (s situation) takenTriggers() []string {
	taken := []string{s.Trigger}
	for _, pod := range s.stale {
		addOnce(&taken, pod.Annotation(workload.TriggerAnnotation))
	}
	return taken
}

// triggerBeforeChange is for config that was put back while its rollout was under way.
// Going back to the earlier trigger keeps the pods that were right all along.
func (s situation) triggerBeforeChange() (string, bool) {
	if s.Method != workload.ByTemplate || len(s.behind) > 0 || slices.ContainsFunc(s.stale, func(pod stalePod) bool { return pod.Superseded }) {
		return "", false
	}
	for _, member := range s.upToDate() {
		if earlier := member.Annotation(workload.TriggerAnnotation); earlier != s.Trigger && member.Ready {
			return earlier, true
		}
	}
	return "", false
}

func exhausted() decision {
	return standing(rollout.AttemptsExhausted, fmt.Sprintf(
		"the new pods were stale too, %d times in a row; check that podfitter's webhook is called and that no other undoes its changes", maxTries))
}

// evictInTurn replaces one pod at a time, and only while the workload is otherwise whole.
func (s situation) evictInTurn(due []stalePod) decision {
	if s.Paused {
		return s.leaveAlone()
	}
	// An unready pod goes first, since losing it costs nothing.
	victim := due[max(slices.IndexFunc(due, func(pod stalePod) bool { return !pod.Ready }), 0)]
	unreadyDue := len(slices.DeleteFunc(slices.Clone(due), func(pod stalePod) bool { return pod.Ready }))
	if s.remaining() > unreadyDue || slices.ContainsFunc(s.Members, func(member workload.Member) bool { return member.Terminating }) {
		return s.stalled(rollout.Evicting, "pods are evicted one at a time; waiting for the others to be ready")
	}
	return s.evict(victim)
}

func (s situation) evictBroken(broken []stalePod, last record) decision {
	if end := last.At.Add(rolloutHeadStart); s.now.Before(end) {
		return wait(end, rollout.RollingOut, "the workload is replacing its pods")
	}
	return s.evict(broken[0])
}

func (s situation) evict(pod stalePod) decision {
	history := s.memory.evictions
	if history.repeats(s.target, pod.Pod) && history.repeated >= maxTries {
		return exhausted()
	}
	if end := history.last.Add(evictionInterval); s.now.Before(end) {
		return wait(end, rollout.Evicting, "pods are evicted one at a time")
	}
	d := wait(time.Time{}, rollout.Evicting, "pods are evicted one at a time")
	d.action, d.pod = evict, pod.Pod
	return d
}

// stalled waits on something that may never happen. It stops counting as pending
// in the end, so that a resource's deletion does not wait with it.
func (s situation) stalled(reason rollout.Reason, message string) decision {
	since := s.memory.staleSince
	if s.memory.evictions.last.After(since) {
		since = s.memory.evictions.last
	}
	if end := since.Add(s.policy.StuckAfter); s.now.Before(end) {
		return wait(end, reason, message)
	}
	return standing(reason, message)
}
