package inspect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// Finding is the judgement on one of a feature's objects.
type Finding struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Judgement
}

func findingOn(object *workload.Object, judgement Judgement) Finding {
	if judgement.State == Failing && judgement.Next == "" {
		judgement.Next = nextStep(judgement.Reason, object)
	}
	return Finding{object.Kind, object.Namespace, object.Name, judgement}
}

// judgeCondition is failing for a false condition, unless its reason is one that passes by itself.
func judgeCondition(object metav1.Object, condition *metav1.Condition, passing ...string) Judgement {
	switch {
	case condition == nil || condition.ObservedGeneration < object.GetGeneration():
		return Judgement{State: Stale, Reason: "NotObserved", Message: "podfitter has not reported on its present spec"}
	case condition.Status == metav1.ConditionTrue:
		return Judgement{State: Healthy}
	case slices.Contains(passing, condition.Reason):
		return Judgement{State: Stale, Reason: condition.Reason, Message: condition.Message}
	}
	return Judgement{State: Failing, Reason: condition.Reason, Message: condition.Message}
}

// list treats a kind that is not installed as empty, and notes one that the user may not read.
func (s *snapshot) list(ctx context.Context, reader client.Reader, list client.ObjectList, options ...client.ListOption) error {
	err := reader.List(ctx, list, options...)
	if apierrors.IsForbidden(err) {
		s.notes = append(s.notes, "Left out: "+err.Error())
	} else if !meta.IsNoMatchError(err) {
		return err
	}
	return nil
}

func (s *snapshot) surveyProxies(context.Context) (findings []Finding, _ error) {
	for _, namespace := range s.rollouts.Catalog.Namespaces() {
		for _, plan := range s.rollouts.Catalog.List(namespace) {
			object := workload.ObjectOf(plan.Kind.GroupVersion().String(), plan.Kind.Kind.Kind, plan.Resource)
			findings = append(findings, findingOn(&object, s.judgeProxy(plan)))
		}
	}
	return findings, nil
}

func (s *snapshot) judgeProxy(plan *sidecar.Plan) Judgement {
	// The manager writes no status outside its namespaces.
	if !s.Scope.Serves(plan.Resource.GetNamespace()) {
		return Judgement{State: Failing, Reason: podfitterv1.ReasonNamespaceExempt, Message: "podfitter does not change pods in this namespace"}
	}
	status := plan.Resource.ProxyStatus()
	judgement := judgeCondition(plan.Resource, meta.FindStatusCondition(status.Conditions, podfitterv1.ConditionUpToDate),
		podfitterv1.ReasonWorkloadNeedsUpdate, podfitterv1.ReasonRegistrationPending)
	if judgement.Reason == podfitterv1.ReasonInvalid || judgement.Reason == "NotObserved" {
		return judgement
	}
	for _, entry := range status.Workloads {
		condition := meta.FindStatusCondition(entry.Conditions, podfitterv1.ConditionWorkloadUpToDate)
		if condition == nil || condition.Status == metav1.ConditionTrue || !rollout.Reason(condition.Reason).NeedsAttention() {
			continue
		}
		object := &workload.Object{APIVersion: entry.Version, Kind: entry.Kind, Name: entry.Name, Namespace: entry.Namespace}
		advice := rollout.Reason(condition.Reason)
		if !slices.Contains(rollout.Reasons, advice) {
			advice = rollout.PodsRefused
		}
		return Judgement{Failing, condition.Reason, object.String() + ": " + condition.Message, nextStep(string(advice), object)}
	}
	return judgement
}

// surveyConfig judges the workloads that follow config, by their own annotations or for a proxy.
func (s *snapshot) surveyConfig(ctx context.Context) (findings []Finding, _ error) {
	var warnings []corev1.Event
	for _, unit := range s.units() {
		followsProxy := slices.ContainsFunc(s.rollouts.Catalog.Match(unit.Namespace, unit.Next), func(plan *sidecar.Plan) bool { return len(plan.Config) > 0 })
		if unit.OptIn == nil && !followsProxy {
			continue
		}
		inspection := s.rollouts.Inspect(unit)
		judgement := Judgement{State: Healthy}
		if !s.configKnown {
			judgement.State = Unknown
		}
		// What is stale for its proxy alone counts under that feature.
		if len(inspection.Changed) > 0 || len(inspection.Problems) > 0 {
			if warnings == nil {
				warnings = append([]corev1.Event{}, s.warnings(ctx, s.Namespace)...)
			}
			judgement = judgeUnit(unit, inspection, warnings)
		}
		findings = append(findings, findingOn(&unit.Object, s.judgeMissing(unit, inspection, judgement)))
	}
	return findings, nil
}

func (s *snapshot) surveyAgents(ctx context.Context) (findings []Finding, err error) {
	var agents agentv1.AgentList
	err = s.list(ctx, s.Client, &agents, client.InNamespace(s.Namespace))
	for i := range agents.Items {
		agent := &agents.Items[i]
		if !s.Scope.Watches(agent.Namespace) {
			continue
		}
		judgement := judgeCondition(agent, meta.FindStatusCondition(agent.Status.Conditions, agentv1.ConditionReady),
			agentv1.ReasonPodsNotReady, agentv1.ReasonReferencePending, agentv1.ReasonEnrolling, agentv1.ReasonDelayed, agentv1.ReasonSwitching, agentv1.ReasonPaused)
		findings = append(findings, findingOn(new(workload.ObjectOf(agentv1.GroupVersion.String(), agentv1.Kind, agent)), judgement))
	}
	return findings, err
}

// surveyWorks ignores the namespace, since Works are in the hub's.
func (s *snapshot) surveyWorks(ctx context.Context) (findings []Finding, err error) {
	hub, namespace := s.Hub, ""
	if hub == nil && s.RemoteHub {
		s.notes = append(s.notes, "Works are left out: they are in another cluster, so pass --hub-kubeconfig")
		return nil, nil
	} else if hub == nil {
		hub = s.Client
	}
	if s.MemberName != "" {
		namespace = placement.MemberNamespace(s.MemberName)
	}
	var works placement.WorkList
	err = s.list(ctx, hub, &works, client.InNamespace(namespace))
	for i := range works.Items {
		work := &works.Items[i]
		findings = append(findings, findingOn(new(workload.ObjectOf(placement.GroupVersion.String(), "Work", work)), judgeWork(work)))
	}
	return findings, err
}

func judgeWork(work *placement.Work) Judgement {
	judgement := judgeCondition(work, nil)
	for _, kind := range []string{placement.ConditionApplied, placement.ConditionDiffReported, placement.ConditionPruned, placement.ConditionAvailable} {
		condition := meta.FindStatusCondition(work.Status.Conditions, kind)
		if condition == nil {
			continue
		}
		if judgement = judgeCondition(work, condition, placement.SomeManifestsAreNotAvailable); judgement.State == Healthy {
			continue
		}
		for _, manifest := range work.Status.ManifestConditions {
			if own := meta.FindStatusCondition(manifest.Conditions, kind); own != nil && own.Status == metav1.ConditionFalse {
				judgement.Message += ". " + manifest.Identifier.Kind + " " + manifest.Identifier.Name + ": " + own.Message
				break
			}
		}
		break
	}
	return judgement
}
