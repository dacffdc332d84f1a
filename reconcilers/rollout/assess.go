package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// assessment is how a unit's pods differ from the pods that admission would make now.
type assessment struct {
	*workload.Unit
	stale []stalePod
	// selecting are the plans that select any of its pods, and behind are those that some pod is stale for.
	selecting, behind []*sidecar.Plan
	changed           []confighash.Object
	// causes says what is stale, for people.
	causes []string
	// target digests what new pods would be given.
	target string
	// obstacle is why new pods would be worse than the stale ones.
	obstacle  rollout.Verdict
	baselines []baseline
	problems  []string
}

type stalePod struct {
	workload.Member
	// wanted means that the pod should be replaced even if it is healthy.
	wanted bool
	// broken means that it is failing, and lacks a proxy.
	broken bool
}

// baseline is a stamp to write on a running pod.
type baseline struct {
	pod   *workload.Pod
	stamp string
}

// assessor reads the tables and calls no API.
type assessor struct {
	scope   install.Scope
	catalog *sidecar.Catalog
	guard   sidecar.Guard
	// stamper is nil while the config-hash feature is off.
	stamper *confighash.Stamper
}

func (s assessor) assess(unit *workload.Unit) *assessment {
	a := &assessment{Unit: unit}
	if s.stamper != nil && unit.OptIn != nil {
		a.problems = slices.Clone(unit.OptIn.Problems)
		if !s.scope.Serves(unit.Namespace) {
			a.problems = append(a.problems, "config is not followed in namespace "+unit.Namespace+", where podfitter leaves pods alone")
		}
	}
	if !s.scope.Serves(unit.Namespace) || unit.Terminating {
		return a
	}

	var targets []string
	for _, member := range unit.Members {
		if member.Terminating {
			continue
		}
		pod := stalePod{Member: member}
		proxyStale := s.assessProxies(a, &pod, &targets)
		if configStale := s.assessConfig(a, &pod, &targets); proxyStale || configStale {
			a.stale = append(a.stale, pod)
		}
	}
	if unit.Template != nil {
		a.selecting = append(a.selecting, s.catalog.Match(unit.Namespace, unit.Next)...)
	}
	a.selecting, a.behind = sidecar.SortPlans(a.selecting), sidecar.SortPlans(a.behind)
	slices.Sort(a.causes)
	slices.Sort(targets)
	digest := sha256.Sum256([]byte(strings.Join(targets, "\n")))
	a.target = hex.EncodeToString(digest[:8])

	if refusal := s.catalog.Refusal(unit); refusal != nil {
		a.obstacle = rollout.Verdict{Reason: rollout.PodsRefused, Message: "new pods are refused: " + refusal.Error()}
	} else if slices.ContainsFunc(a.selecting, func(plan *sidecar.Plan) bool { return !plan.Retiring() }) && !s.guard.Closed(unit.Namespace) {
		a.obstacle = rollout.Verdict{Reason: rollout.RolloutPending, Message: "waiting for the webhook to be registered for the namespace", Pending: true}
	}
	return a
}

func addOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func (s assessor) assessProxies(a *assessment, pod *stalePod, targets *[]string) (stale bool) {
	for _, plan := range s.catalog.Match(pod.Namespace, pod.Lineage) {
		addOnce(&a.selecting, plan)
		if plan.Rolls && !pod.Superseded {
			addOnce(targets, plan.Title+" "+plan.Revision.Value+" "+plan.Digest.Value)
		}
		standing := plan.StandingOf(pod.Pod)
		if standing == sidecar.Current {
			continue
		}
		stale = true
		pod.wanted = pod.wanted || plan.Rolls
		pod.broken = pod.broken || standing == sidecar.Missing && pod.Failing
		addOnce(&a.behind, plan)
		addOnce(&a.causes, map[sidecar.Standing]string{
			sidecar.Missing:   "the proxy of " + plan.Title + " is missing",
			sidecar.Outdated:  plan.Title + " changed",
			sidecar.Lingering: plan.Title + " was deleted",
		}[standing])
	}
	return stale
}

func (s assessor) assessConfig(a *assessment, pod *stalePod, targets *[]string) (stale bool) {
	if s.stamper == nil || !a.OptIn.Active() {
		return false
	}
	present, err := s.stamper.Stamp(pod.Namespace, a.OptIn, pod.Config)
	if err != nil {
		if !errors.Is(err, confighash.ErrNoKey) {
			addOnce(&a.problems, "config is not followed: "+err.Error())
		}
		return false
	}
	if !pod.Superseded {
		addOnce(targets, present.String())
		if ref, missing := s.stamper.Missing(pod.Namespace, pod.Config); missing {
			a.obstacle = rollout.Verdict{Reason: rollout.ConfigMissing, Message: "new pods could not start without " + describe(ref) + "; restore it"}
		}
	}
	born := pod.Annotation(confighash.StampAnnotation)
	changed, stamp := present.Compare(born, a.OptIn)
	if stamp != born {
		a.baselines = append(a.baselines, baseline{pod.Pod, stamp})
	}
	for _, object := range changed {
		addOnce(&a.changed, object)
		addOnce(&a.causes, object.String()+" changed")
	}
	pod.wanted = pod.wanted || len(changed) > 0
	return len(changed) > 0
}

func describe(ref confighash.Ref) string {
	if ref.Key == "" {
		return ref.String()
	}
	return fmt.Sprintf("key %s of %s", ref.Key, ref.Object)
}

// summary lists the first causes.
func (a *assessment) summary() string {
	const shown = 8
	if len(a.causes) > shown {
		return fmt.Sprintf("%s, and %d more", strings.Join(a.causes[:shown], ", "), len(a.causes)-shown)
	}
	return strings.Join(a.causes, ", ")
}

// remaining measures how far the workload is from having settled after a rollout or eviction.
func (a *assessment) remaining() int {
	remaining, unready := 0, int(a.Replicas)
	if a.Unobserved {
		remaining++
	}
	for _, member := range a.Members {
		switch {
		case member.Terminating:
		case member.Superseded:
			remaining++
		case member.Ready:
			unready--
		}
	}
	return remaining + max(unready, 0)
}
