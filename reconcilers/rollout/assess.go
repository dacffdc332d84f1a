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
	// pinned means that a plan it is behind on selects only its present ReplicaSet.
	pinned bool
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
	// broken means that it is failing, and nothing but an eviction may replace it.
	broken bool
}

// due pods should be replaced, and the workload will not do it unasked.
func (p stalePod) due() bool { return p.wanted && !p.Superseded && !p.Held }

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
		plans := s.catalog.Match(pod.Namespace, pod.Lineage)
		proxyStale := s.assessProxies(a, &pod, plans, &targets)
		if configStale := s.assessConfig(a, &pod, plans, &targets); proxyStale || configStale {
			// A StatefulSet waits for a failing pod to be ready before it replaces it.
			blocksRollout := unit.GroupKind() == workload.StatefulSet && pod.wanted && pod.Superseded && !pod.Held
			pod.broken = pod.broken || blocksRollout && pod.Failing
			a.stale = append(a.stale, pod)
		}
	}
	if unit.Template != nil {
		a.selecting = append(a.selecting, s.catalog.Match(unit.Namespace, unit.Next)...)
	}
	a.selecting = sidecar.SortPlans(a.selecting)
	slices.Sort(a.causes)
	slices.Sort(targets)
	digest := sha256.Sum256([]byte(strings.Join(targets, "\n")))
	a.target = hex.EncodeToString(digest[:8])

	a.obstacle = s.obstacle(a)
	return a
}

func addOnce[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

func (s assessor) assessProxies(a *assessment, pod *stalePod, plans []*sidecar.Plan, targets *[]string) (stale bool) {
	for _, plan := range plans {
		addOnce(&a.selecting, plan)
	}
	for _, plan := range append(plans, s.abandoned(a, pod, plans)...) {
		if plan.Rolls && !plan.Retiring() && !pod.Superseded {
			addOnce(targets, plan.Title+" "+plan.Revision.Value+" "+plan.Digest.Value)
		}
		standing := plan.StandingOf(pod.Pod)
		if standing == sidecar.Current {
			continue
		}
		stale = true
		pod.wanted = pod.wanted || plan.Rolls
		pod.broken = pod.broken || standing == sidecar.Missing && pod.Failing
		a.pinned = a.pinned || plan.Selector.Pinned() && !plan.Retiring()
		a.behind = sidecar.SortPlans(append(a.behind, plan))
		addOnce(&a.causes, map[sidecar.Standing]string{
			sidecar.Missing:   "the proxy of " + plan.Title + " is missing",
			sidecar.Outdated:  plan.Title + " changed",
			sidecar.Lingering: plan.Title + " no longer applies",
		}[standing])
	}
	return stale
}

// abandoned finds the proxies that no resource asks for any more.
func (s assessor) abandoned(a *assessment, pod *stalePod, selecting []*sidecar.Plan) []*sidecar.Plan {
	if a.Template == nil {
		return nil
	}
	// A container in the template itself would only come back.
	return slices.DeleteFunc(s.catalog.Abandoned(pod.Member, selecting), func(plan *sidecar.Plan) bool {
		_, inTemplate := a.Template.Spec.Container(plan.ContainerName)
		return inTemplate != nil
	})
}

func (s assessor) assessConfig(a *assessment, pod *stalePod, plans []*sidecar.Plan, targets *[]string) (stale bool) {
	proxyConfig := sidecar.ConfigOf(plans)
	if s.stamper == nil || !a.OptIn.Active() && len(proxyConfig) == 0 {
		return false
	}
	present, err := s.stamper.Stamp(pod.Namespace, a.OptIn, pod.Config, proxyConfig...)
	if err != nil {
		if !errors.Is(err, confighash.ErrNoKey) {
			addOnce(&a.problems, "config is not followed: "+err.Error())
		}
		return false
	}
	if !pod.Superseded {
		addOnce(targets, present.String())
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

// summary lists the first causes.
func (a *assessment) summary() string {
	const shown = 8
	if len(a.causes) > shown {
		return fmt.Sprintf("%s, and %d more", strings.Join(a.causes[:shown], ", "), len(a.causes)-shown)
	}
	return strings.Join(a.causes, ", ")
}

func (a *assessment) serving() bool {
	return slices.ContainsFunc(a.Members, func(member workload.Member) bool { return member.Ready && !member.Terminating })
}

// upToDate lists the live pods that are not stale.
func (a *assessment) upToDate() (members []workload.Member) {
	stale := a.stale // in the order of Members
	for _, member := range a.Members {
		if len(stale) > 0 && stale[0].Pod == member.Pod {
			stale = stale[1:]
		} else if !member.Terminating {
			members = append(members, member)
		}
	}
	return members
}

// promising is false for a workload whose rollout cannot be expected to show progress.
func (a *assessment) promising() bool {
	return a.serving() && !slices.ContainsFunc(a.Members, func(member workload.Member) bool { return member.Failing && !member.Superseded })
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
		case member.Superseded && !member.Held:
			remaining++
		case member.Ready:
			unready--
		}
	}
	return remaining + max(unready, 0)
}
