package agent

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// authorizer answers access reviews, and nothing else.
type authorizer struct {
	client.Client
	allows bool
}

func (a *authorizer) Create(_ context.Context, review client.Object, _ ...client.CreateOption) error {
	review.(*authorizationv1.SubjectAccessReview).Status.Allowed = a.allows
	return nil
}

func TestAGrantIsReviewedAgainWhenItsTimeIsUp(t *testing.T) {
	agentIn := func(namespace string) elasticagent.Agent {
		return elasticagent.Agent{Agent: &agentv1.Agent{Namespace: namespace, Name: "agent"}}
	}
	api, start := &authorizer{allows: true}, time.Now()
	r := &Reconciler{Policy: Policy{CheckReferences: true}, client: api, reviews: cache.NewExpiring()}
	look := func(after time.Duration) (allowed bool, next time.Time) {
		p := &pass{Reconciler: r, now: start.Add(after)}
		allowed, err := p.mayUse(t.Context(), agentIn("tenant"), agentIn("fleet"))
		require.NoError(t, err)
		return allowed, p.next
	}
	for _, after := range []time.Duration{0, 9 * time.Minute} {
		allowed, next := look(after)
		assert.True(t, allowed)
		assert.Equal(t, start.Add(10*time.Minute), next)
		api.allows = false
	}
	allowed, _ := look(10 * time.Minute)
	assert.False(t, allowed)
}
