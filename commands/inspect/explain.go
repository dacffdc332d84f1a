package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// Explanation is what `podfitter explain` reports.
type Explanation struct {
	Finding
	Proxies []ProxyMatch `json:"proxies"`
	Config  []ConfigUse  `json:"config"`
	Pods    []PodState   `json:"pods"`
	// Warnings are the latest warning events on the object and on what it owns.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// ProxyMatch says whether a proxy resource selects the object.
type ProxyMatch struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Selects   bool   `json:"selects"`
	// Near is for one that does not, but looks meant to.
	Near bool   `json:"near,omitempty"`
	Why  string `json:"why"`
}

// ConfigUse is a ConfigMap or Secret that the pods consume or follow. It holds no value.
type ConfigUse struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Keys is empty for the whole object.
	Keys     []string `json:"keys,omitempty"`
	Followed bool     `json:"followed"`
	Changed  bool     `json:"changed,omitempty"`
	Missing  bool     `json:"missing,omitempty"`
}

// PodState says why a pod is stale, if it is.
type PodState struct {
	Name  string   `json:"name"`
	Stale []string `json:"stale,omitempty"`
}

const maxWarnings = 3

// Explain prints what podfitter makes of one pod or workload of the namespace.
func (c *Cluster) Explain(ctx context.Context, kind, name string, printer output.Printer) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	object, err := s.find(kind, name)
	if err != nil {
		return err
	}
	e := s.explain(ctx, object)
	if printer.Format != "" {
		err = printer.Data(e)
	} else {
		err = e.print(printer)
	}
	if err == nil && e.State == Failing {
		return output.Found("%s needs attention", object.Ref)
	}
	return err
}

// shortNames are kubectl's.
var shortNames = map[string]string{
	"po": "Pod", "deploy": "Deployment", "rs": "ReplicaSet", "sts": "StatefulSet", "ds": "DaemonSet", "cj": "CronJob", "ro": "Rollout", "ksvc": "Service",
}

func (s *snapshot) find(text, name string) (*workload.Object, error) {
	word, group, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ".")
	if long, short := shortNames[word]; short {
		word = long
	}
	kind, readable, _ := s.Kinds.Resolve(strings.TrimSuffix(strings.TrimSuffix(word, "s")+"."+group, "."))
	switch {
	case !readable:
		return nil, fmt.Errorf("%q is not a kind of pod or workload that podfitter reads; try pod, deployment, statefulset, daemonset, replicaset, job or cronjob", text)
	case !s.Features.Rolls():
		return nil, fmt.Errorf("podfitter follows no workloads with the features %s", &s.Features)
	case !s.Scope.Serves(s.Namespace):
		return nil, output.Found("podfitter does not change pods in namespace %s: it is kube-system, podfitter's own, or not among its namespaces", s.Namespace)
	}
	if found := s.rollouts.Index.Objects(kind, s.Namespace, name); len(found) == 1 {
		return found[0], nil
	}
	if kind == workload.PodKind {
		return nil, fmt.Errorf("there is no Pod %s in namespace %s, or it has finished; its workload can still be explained", name, s.Namespace)
	}
	return nil, fmt.Errorf("there is no %s %s in namespace %s", kind.Kind, name, s.Namespace)
}

func (s *snapshot) explain(ctx context.Context, object *workload.Object) *Explanation {
	index, warnings := s.rollouts.Index, s.warnings(ctx, s.Namespace)
	e := &Explanation{Finding: findingOn(object, Judgement{State: Healthy}), Pods: []PodState{}}
	lineage := index.LineageOf(object)
	if w := index.Workload(object.Key()); w != nil {
		lineage = index.NextLineage(w)
	}

	var optIn *confighash.OptIn
	var refs []confighash.Ref
	var changed []confighash.Object
	for _, key := range index.UnitsUnder(object) {
		unit := index.Unit(key)
		if unit == nil {
			continue
		}
		unit.Members = slices.DeleteFunc(unit.Members, func(pod workload.Member) bool { return pod.Terminating || !within(pod, object) })
		inspection := s.rollouts.Inspect(unit)
		if judgement := s.judgeMissing(unit, inspection, judgeUnit(unit, inspection, warnings)); e.State != Failing && judgement.State != Healthy {
			e.Judgement = judgement
		}
		optIn, changed = unit.OptIn, append(changed, inspection.Changed...)
		if len(unit.Members) == 0 {
			refs = append(refs, inspection.NextConfig...)
		}
		for _, pod := range unit.Members {
			alone := workload.Unit{Workload: unit.Workload, Members: []workload.Member{pod}, Next: unit.Next}
			e.Pods = append(e.Pods, PodState{pod.Name, s.rollouts.Inspect(&alone).Causes})
			refs = append(refs, pod.Config...)
			// Only a real pod has its ReplicaSet's name, or labels that a controller adds.
			if len(s.rollouts.Catalog.Match(s.Namespace, pod.Lineage)) > len(s.rollouts.Catalog.Match(s.Namespace, lineage)) {
				lineage = pod.Lineage
			}
		}
	}

	plans := s.rollouts.Catalog.Match(s.Namespace, lineage)
	e.Proxies = s.matches(ctx, lineage, len(plans) == 0)
	e.Config = s.uses(optIn, plans, refs, changed)
	if registration := s.judgeRegistration(); len(plans) > 0 && registration.State == Failing {
		e.Judgement = registration
		e.Reason, e.Message = "WebhookFailing", "podfitter's webhook is not in order: "+registration.Message
	}
	if e.State == Healthy && !s.configKnown && slices.ContainsFunc(e.Config, func(use ConfigUse) bool { return use.Followed }) {
		e.State = Unknown
	}
	for _, event := range slices.Backward(warnings) {
		if line := event.Reason + ": " + event.Message; len(e.Warnings) < maxWarnings && !slices.Contains(e.Warnings, line) && s.concerns(&event, object) {
			e.Warnings = append(e.Warnings, line)
		}
	}
	e.Notes = s.notes
	return e
}

func within(pod workload.Member, object *workload.Object) bool {
	return pod.UID == object.UID || slices.ContainsFunc(pod.Lineage.Owners, func(owner workload.Owner) bool { return owner.UID == object.UID })
}

// concerns includes a workload's ReplicaSets and Jobs, which is where a refused pod is told of.
func (s *snapshot) concerns(event *corev1.Event, object *workload.Object) bool {
	dependents := s.rollouts.Index.Dependents(object.Namespace, object.Name, func(owner workload.Ref) bool { return owner.UID == object.UID })
	return slices.ContainsFunc(append(dependents, object), func(o *workload.Object) bool { return o.UID == event.InvolvedObject.UID })
}

// matches lists the namespace's resources, and if asked those elsewhere that would select the lineage.
func (s *snapshot) matches(ctx context.Context, lineage workload.Lineage, lookElsewhere bool) []ProxyMatch {
	matches := []ProxyMatch{}
	add := func(plan *sidecar.Plan, selects, near bool, why string) {
		matches = append(matches, ProxyMatch{plan.Kind.Kind.Kind, plan.Resource.GetNamespace(), plan.Resource.GetName(), selects, near, why})
	}
	for _, plan := range s.rollouts.Catalog.List(s.Namespace) {
		if plan.Selector == nil {
			add(plan, false, true, "its selector is invalid: "+plan.Invalid.ToAggregate().Error())
		} else if ref, selects := plan.Selector.Match(lineage); !selects {
			why, near := plan.Selector.Miss(lineage)
			add(plan, false, near, why)
		} else if plan.Retiring() {
			add(plan, false, true, "it is being deleted")
		} else {
			add(plan, true, false, fmt.Sprintf("by %s; its container is %s", strings.TrimSpace(ref.String()), plan.ContainerName))
		}
	}
	// Most users may not look into other namespaces, and need not.
	if all := s.NewCatalog(s.ProxyImage); lookElsewhere && s.Features.AuthProxy && watched.Snapshot(ctx, s.Client, nil, all.Follow) == nil {
		for _, namespace := range all.Namespaces() {
			for _, plan := range all.Match(namespace, lineage) {
				add(plan, false, true, "it is in namespace "+namespace+", and selects only there")
			}
		}
	}
	return matches
}

func (s *snapshot) uses(optIn *confighash.OptIn, plans []*sidecar.Plan, refs []confighash.Ref, changed []confighash.Object) []ConfigUse {
	slices.SortStableFunc(refs, func(a, b confighash.Ref) int { return a.Compare(b.Object) })
	var followed []confighash.Object
	if s.Features.Stamps() {
		stamp, _ := s.stamper.Stamp(s.Namespace, optIn, refs, sidecar.ConfigOf(plans)...) // Too many objects is among the unit's problems.
		followed = stamp.Objects()
	}
	objects := slices.Clone(followed)
	for _, ref := range refs {
		objects = append(objects, ref.Object)
	}
	slices.SortFunc(objects, confighash.Object.Compare)

	uses := []ConfigUse{}
	for _, object := range slices.Compact(objects) {
		use := ConfigUse{Kind: object.Kind.String(), Name: object.Name, Followed: slices.Contains(followed, object), Changed: slices.Contains(changed, object)}
		own := slices.DeleteFunc(slices.Clone(refs), func(ref confighash.Ref) bool { return ref.Object != object })
		for _, ref := range own {
			if ref.Read {
				use.Keys = append(use.Keys, ref.Key)
			}
		}
		if slices.Sort(use.Keys); slices.Contains(use.Keys, "") {
			use.Keys = nil
		}
		use.Keys = slices.Compact(use.Keys)
		if s.rollouts.Stamper != nil {
			_, use.Missing = s.stamper.Missing(s.Namespace, own)
		}
		uses = append(uses, use)
	}
	return uses
}
