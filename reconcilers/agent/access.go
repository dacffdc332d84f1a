package agent

import (
	"context"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/types"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// grantLifetime is how long an access review that passed is relied on.
const grantLifetime = 10 * time.Minute

// verdict is the outcome of an access review.
type verdict struct {
	allowed bool
	until   time.Time
}

// mayUse reports whether an Agent may refer to a server. One that authenticates its
// clients comes to trust the Agent's CA, so across namespaces that always takes a grant.
func (p *pass) mayUse(ctx context.Context, client, server elasticagent.Agent) (bool, error) {
	if client.Namespace == server.Namespace || !p.Policy.CheckReferences && !server.AuthenticatesClients() {
		return true, nil
	}
	return p.granted(ctx, client, keyOf(server))
}

// mayKnowOf reports whether an Agent may be told that a server does not exist.
func (p *pass) mayKnowOf(ctx context.Context, client elasticagent.Agent, server types.NamespacedName) (bool, error) {
	if client.Namespace == server.Namespace || !p.Policy.CheckReferences || !p.Scope.Watches(server.Namespace) {
		return true, nil
	}
	return p.granted(ctx, client, server)
}

func (p *pass) granted(ctx context.Context, client elasticagent.Agent, server types.NamespacedName) (bool, error) {
	v, err := p.review(ctx, client, server)
	if v.allowed {
		// A grant can be withdrawn, and RBAC is not watched.
		p.lookAgainAt(v.until)
	}
	return v.allowed, err
}

func (p *pass) review(ctx context.Context, client elasticagent.Agent, server types.NamespacedName) (verdict, error) {
	user := "system:serviceaccount:" + client.Namespace + ":" + client.AccountName()
	key := user + " " + server.String()
	if v, reviewed := p.reviews.Get(key); reviewed && p.now.Before(v.(verdict).until) {
		return v.(verdict), nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   user,
		Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + client.Namespace},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Group: agentv1.GroupVersion.Group, Resource: "agents", Namespace: server.Namespace, Name: server.Name,
		},
	}}
	if err := p.client.Create(ctx, review); err != nil {
		return verdict{}, fmt.Errorf("reviewing access to Agent %s: %w", server, err)
	}
	lifetime := pollInterval / 2
	if review.Status.Allowed {
		lifetime = grantLifetime
	}
	v := verdict{review.Status.Allowed, p.now.Add(lifetime)}
	p.reviews.Set(key, v, lifetime)
	return v, nil
}
