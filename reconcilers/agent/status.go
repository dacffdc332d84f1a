package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/report"
	"github.com/podfitter/podfitter/internal/write"
)

// findings is what a pass has to say. What it did not get to is nil.
type findings struct {
	held         *hold
	advice       []string
	associations *associations
	rotating     *progress
	workload     client.Object
}

type associations struct {
	outputs        map[string]agentv1.AssociationStatus
	kibana, server agentv1.AssociationStatus
}

func (a *associations) addOutput(name string, status agentv1.AssociationStatus) {
	if a.outputs == nil {
		a.outputs = map[string]agentv1.AssociationStatus{}
	}
	a.outputs[name] = status
}

// progress is how far the replacement of a CA has come.
type progress struct {
	subject string
	phase   certs.Phase
	laggard string
}

// reported is the status that was last written. The table may not show it yet, and
// under ECK's CRD, which drops some fields, never will.
type reported struct {
	status *agentv1.AgentStatus
	// versions are the Agent's before and after the write.
	versions [2]string
	at       time.Time
}

// progressDelay bounds how often a status is written only to say how far a rollout has come.
const progressDelay = 10 * time.Second

// onlyProgress reports whether the two differ in nothing but the version and tally of pods that are not all ready.
func onlyProgress(before, after *agentv1.AgentStatus) bool {
	was, patched := meta.FindStatusCondition(before.Conditions, agentv1.ConditionReady), after.DeepCopy()
	if was == nil || was.Reason != agentv1.ReasonPodsNotReady {
		return false
	}
	patched.Version = before.Version
	meta.FindStatusCondition(patched.Conditions, agentv1.ConditionReady).Message = was.Message
	return equality.Semantic.DeepEqual(before, patched)
}

// statusFrom returns the next status. Conditions that hold keep their transition time.
func (f findings) statusFrom(previous *agentv1.AgentStatus, generation int64, pods []*pod) *agentv1.AgentStatus {
	status := previous.DeepCopy()
	status.ObservedGeneration = generation
	if a := f.associations; a != nil {
		status.ElasticsearchAssociationsStatus, status.KibanaAssociationStatus, status.FleetServerAssociationStatus = a.outputs, a.kibana, a.server
	}
	all := slices.AppendSeq([]agentv1.AssociationStatus{status.KibanaAssociationStatus, status.FleetServerAssociationStatus}, maps.Values(status.ElasticsearchAssociationsStatus))
	c := countsOf(f.workload)
	status.ExpectedNodes, status.AvailableNodes = c.desired, c.ready
	status.Health = c.health(!slices.Contains(all, agentv1.Pending) && !slices.Contains(all, agentv1.Failed))
	// A server that is between pods must not send its agents back to waiting.
	if version := lowestVersion(pods); version != "" {
		status.Version = version
	}

	set := func(kind string, holds bool, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, report.Condition(kind, holds, reason, message, generation, report.MaxNoteBytes))
	}
	tally := fmt.Sprintf("%d of %d pods are ready, and %d up to date", c.ready, c.desired, c.updated)
	switch {
	case f.held != nil:
		set(agentv1.ConditionReady, false, f.held.reason, f.held.message)
		set(agentv1.ConditionReconciled, false, f.held.reason, f.held.message)
	case c.rolledOut():
		set(agentv1.ConditionReady, true, agentv1.ReasonPodsReady, tally)
	default:
		set(agentv1.ConditionReady, false, agentv1.ReasonPodsNotReady, tally+"; if this lasts, see the events of the workload and its pods")
	}
	if f.held == nil {
		set(agentv1.ConditionReconciled, true, agentv1.ReasonReconciled, "The Agent's objects match its spec")
	}
	if f.rotating != nil {
		set(agentv1.ConditionCertificatesSteady, f.rotating.phase == certs.Steady, string(f.rotating.phase), f.rotating.message())
	} else if f.held == nil {
		meta.RemoveStatusCondition(&status.Conditions, agentv1.ConditionCertificatesSteady)
	}
	if len(f.advice) > 0 {
		set(agentv1.ConditionAdvisory, true, agentv1.ReasonCheckSpec, strings.Join(f.advice, ". "))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, agentv1.ConditionAdvisory)
	}
	return status
}

func (p progress) message() string {
	switch p.phase {
	case certs.Publishing:
		return p.subject + " is being replaced: waiting for " + p.laggard + " to have the new CA"
	case certs.Retiring:
		return p.subject + " is being replaced: waiting for " + p.laggard + " to have the new certificate"
	default:
		return "No CA is being replaced"
	}
}

func lowestVersion(pods []*pod) (label string) {
	var lowest elastic.Version
	for _, candidate := range pods {
		text := candidate.Labels[agentv1.VersionLabel]
		if version, err := elastic.ParseVersion(text); err == nil && (label == "" || version.Compare(lowest) < 0 || version == lowest && text < label) {
			label, lowest = text, version
		}
	}
	return label
}

// report writes the status if it has changed.
func (p *pass) report(ctx context.Context) error {
	if p.workload == nil {
		p.workload = p.owned(p.agent, p.agent.WorkloadKind())
	}
	// During a switch, or one that is held up, the old workload is what runs.
	for _, kind := range workloadKinds {
		if other := p.owned(p.agent, kind); other != nil && p.held != nil && (p.workload == nil || countsOf(other).ready > countsOf(p.workload).ready) {
			p.workload = other
		}
	}
	previous, last := &p.agent.Status, p.memory.reported
	if slices.Contains(last.versions[:], p.agent.ResourceVersion) {
		previous = last.status
	}
	status := p.statusFrom(previous, p.agent.Generation, p.podsOf(p.agent))
	if equality.Semantic.DeepEqual(previous, status) {
		return nil
	}
	if due := last.at.Add(progressDelay); p.now.Before(due) && onlyProgress(previous, status) {
		p.lookAgainAt(due)
		return nil
	}

	// Naming the UID makes the patch fail on a later Agent of the same name.
	patch, err := json.Marshal([]jsonpatch.Operation{
		jsonpatch.NewOperation("replace", "/metadata/uid", p.agent.UID), jsonpatch.NewOperation("add", "/status", status),
	})
	if err != nil {
		return err
	}
	stored := &metav1.PartialObjectMetadata{TypeMeta: p.agent.TypeMeta, Namespace: p.agent.Namespace, Name: p.agent.Name}
	if err := p.client.Status().Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch)); write.Overtaken(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	p.memory.reported = reported{status, [2]string{p.agent.ResourceVersion, stored.ResourceVersion}, p.now}
	if last.status != nil {
		previous = last.status
	}
	p.announce(previous, status)
	return nil
}

// announce raises one event for each new thing in the status.
func (p *pass) announce(before, after *agentv1.AgentStatus) {
	for _, condition := range after.Conditions {
		earlier := meta.FindStatusCondition(before.Conditions, condition.Type)
		if earlier != nil && earlier.Message == condition.Message {
			continue
		}
		holds, kind := condition.Status == metav1.ConditionTrue, corev1.EventTypeNormal
		switch condition.Type {
		case agentv1.ConditionAdvisory:
			kind = corev1.EventTypeWarning
		case agentv1.ConditionReconciled:
			if !holds && !slices.Contains([]string{agentv1.ReasonPaused, agentv1.ReasonSwitching, agentv1.ReasonEnrolling}, condition.Reason) {
				kind = corev1.EventTypeWarning
			}
		case agentv1.ConditionCertificatesSteady:
			if earlier != nil && earlier.Reason == condition.Reason {
				continue
			}
		default:
			continue
		}
		// That a new Agent is in order is no news.
		if earlier != nil || !holds || kind == corev1.EventTypeWarning {
			p.events.Raise(p.agent.Agent, nil, kind, condition.Reason, condition.Message)
		}
	}
}
