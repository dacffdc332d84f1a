package agent

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
)

// enroll gets a token from Kibana. It is checked again after a change to the spec
// or the reference, and after a restart, but never on a timer.
func (p *pass) enroll(ctx context.Context) error {
	if !p.agent.Spec.KibanaRef.IsSet() {
		return nil
	}
	if space := p.agent.Space(); p.fleet.Release.Supports(9, 1) {
		p.fleet.Space = space
	} else if space != "" {
		p.advise("spaceID has no effect before Kibana 9.1, so the default space is used")
	}

	r, fleet := p.Reconciler, p.fleet
	wanted := elastic.Enrollment{PolicyID: p.agent.PolicyID(), Server: p.agent.IsServer(), KnownID: p.agent.Annotations[agentv1.TokenAnnotation]}
	token, err := ask(p, question[elastic.Token]{
		id: fmt.Sprint("enroll ", fleet.Kibana.Digest(), fleet.Release, p.agent.Generation),
		call: func(ctx context.Context) (elastic.Token, error) {
			return shared(r, fmt.Sprintf("enroll %s %q %#v", fleet.Kibana.Digest(), fleet.Space, wanted), func() (elastic.Token, error) {
				// Two Agents that both found the policy without a token would each create one.
				release, err := r.turns.take(ctx, fmt.Sprintf("%q", []string{fleet.Kibana.URL, fleet.Space, wanted.PolicyID}))
				if err != nil {
					return elastic.Token{}, err
				}
				defer release()
				return fleet.Enroll(ctx, wanted)
			})
		},
	})
	if err != nil {
		return explain(err, agentv1.ReasonEnrolling, agentv1.ReasonEnrollmentFailed, "enrolling through Kibana")
	}
	p.inputs.Token = token
	if token.ID == wanted.KnownID {
		return nil
	}
	return p.annotate(ctx, p.agent.Agent, agentv1.TokenAnnotation, token.ID)
}

// annotate patches one annotation, and leaves the given object as it is.
func (p *pass) annotate(ctx context.Context, object client.Object, key, value string) error {
	kind, err := p.client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	before := &metav1.PartialObjectMetadata{Namespace: object.GetNamespace(), Name: object.GetName()}
	before.SetGroupVersionKind(kind)
	after := before.DeepCopy()
	after.Annotations, after.UID = map[string]string{key: value}, object.GetUID()
	if err := p.client.Patch(ctx, after, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotating %s %s: %w", kind.Kind, object.GetName(), err)
	}
	return nil
}
