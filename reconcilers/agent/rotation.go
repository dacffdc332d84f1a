package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// rotationPoll is how often a rotation looks at other Agents' pods. It reads only the tables.
const rotationPoll = time.Second

// allConfig follows everything that a pod consumes, as an Agent's workload does.
var allConfig = confighash.ParseOptIn("", map[string]string{confighash.OptInAnnotation: "true"}, nil)

// rotation says what each phase waits for. Its functions name a laggard, or return "" once there is none.
type rotation struct {
	subject string
	// published covers those who must trust the new root, and switched those who must present the new certificate.
	published, switched func(podSource) (string, error)
}

// podSource lists an Agent's pods.
type podSource func(elasticagent.Agent) ([]*pod, error)

// aboutToExpire leaves time to roll the pods. Waiting longer for a laggard would cut off all the others too.
func (p *pass) aboutToExpire(serving *certs.KeyPair) bool {
	return serving.Certificate().NotAfter.Sub(p.now) < min(time.Hour, p.Policy.Validity/10)
}

// advance ends a phase of the rotation once pods have caught up with it.
func (p *pass) advance(ctx context.Context, stored, state certs.State, r rotation) (certs.State, error) {
	// Pods can only have caught up with what was already stored.
	laggard := "its Secret"
	if phase := state.Phase(p.now); phase != certs.Steady && stored.Serving.Equal(state.Serving) && stored.Roots.Equal(state.Roots) {
		check := r.switched
		if phase == certs.Publishing {
			check = r.published
		}
		var err error
		laggard, err = check(func(agent elasticagent.Agent) ([]*pod, error) { return p.podsOf(agent), nil })
		if laggard == "" && err == nil {
			// The table may not have heard of a pod yet, and a phase cannot be taken back.
			laggard, err = check(func(agent elasticagent.Agent) ([]*pod, error) { return p.livePods(ctx, agent) })
		}
		if err != nil {
			return state, err
		}
		if laggard == "" || phase == certs.Publishing && p.aboutToExpire(state.Serving) {
			state, laggard = state.Advance(0, certs.Delays{}, p.now), "its Secret"
		}
	}
	if p.rotating == nil || p.rotating.phase == certs.Steady {
		p.rotating = &progress{subject: r.subject, phase: state.Phase(p.now), laggard: laggard}
	}
	if state.Phase(p.now) != certs.Steady {
		p.lookAgain(rotationPoll)
	}
	return state, nil
}

// lagging names something of an Agent's that does not yet run with the present content
// of the mount's Secret, which must hold the given roots.
func (p *pass) lagging(ctx context.Context, list podSource, agent elasticagent.Agent, mount elasticagent.Mount, roots certs.Bundle) (string, error) {
	pods, err := list(agent)
	if err != nil {
		return "", err
	}
	hasWorkload := slices.ContainsFunc(workloadKinds, func(kind schema.GroupKind) bool { return p.owned(agent, kind) != nil })
	if !agent.Receives(mount) || len(pods) == 0 && !hasWorkload {
		return "", nil
	}
	secret, err := p.secret(ctx, agent.Namespace, mount.Secret)
	if err != nil {
		return "", err
	}
	if secret == nil || !p.Stamper.HoldsSecret(secret.Namespace, secret.Name, secret) ||
		len(roots.Keep(certs.ParseBundle(secret.Data[elasticagent.RootsKey]).Contains)) < len(roots) {
		return "Agent " + keyOf(agent).String(), nil
	}
	return p.firstBornWithout(secret, pods), nil
}

func (p *pass) livePods(ctx context.Context, agent elasticagent.Agent) (pods []*pod, _ error) {
	var live corev1.PodList
	if err := p.client.List(ctx, &live, client.InNamespace(agent.Namespace), client.MatchingLabels(agent.Identity())); err != nil {
		return nil, fmt.Errorf("listing the pods of Agent %s: %w", keyOf(agent), err)
	}
	for i := range live.Items {
		if summary := podOf(&live.Items[i]); summary != nil {
			pods = append(pods, summary)
		}
	}
	return pods, nil
}

func (p *pass) firstBornWithout(secret *corev1.Secret, pods []*pod) string {
	slices.SortFunc(pods, func(a, b *pod) int { return strings.Compare(a.Name, b.Name) })
	for _, candidate := range pods {
		// A pod on a node that is gone terminates for ever.
		stopped := candidate.Terminating && p.now.After(candidate.killedAt)
		if !stopped && !p.bornWith(secret, candidate) {
			return "pod " + candidate.Namespace + "/" + candidate.Name
		}
	}
	return ""
}

// bornWith asks the pod's age as well as its stamp, since a stamp that was added later as a baseline proves nothing.
func (p *pass) bornWith(secret *corev1.Secret, candidate *pod) bool {
	object := confighash.Object{Kind: confighash.Secret, Name: secret.Name}
	if !candidate.consumes(object) || candidate.Created.Before(lastWritten(secret)) {
		return false
	}
	present, err := p.Stamper.Stamp(candidate.Namespace, allConfig, candidate.Config)
	changed, _ := present.Compare(candidate.Annotation(confighash.StampAnnotation), allConfig)
	return err == nil && !slices.Contains(changed, object)
}

func (p *pod) consumes(object confighash.Object) bool {
	return slices.ContainsFunc(p.Config, func(ref confighash.Ref) bool { return ref.Object == object })
}

// lastWritten is by the API server's clock, as a pod's creation is.
func lastWritten(secret *corev1.Secret) time.Time {
	for _, entry := range secret.ManagedFields {
		if entry.Manager == fieldManager && entry.Time != nil {
			return entry.Time.Time
		}
	}
	return time.Time{}
}
