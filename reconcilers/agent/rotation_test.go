package agent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/certs"
)

func TestALaggardCannotMakeTheCertificateExpire(t *testing.T) {
	policy, start := DefaultPolicy(), time.Now()
	var state certs.State
	for range 2 {
		authority, err := certs.NewAuthority("test", start, policy.AuthorityValidity)
		require.NoError(t, err)
		state, err = certs.Signer{Authority: authority, Validity: policy.Validity}.Renew(state, nil, start)
		require.NoError(t, err)
	}
	stuck := func(podSource) (string, error) { return "pod stuck", nil }
	servedWith := func(left time.Duration) *certs.KeyPair {
		p := &pass{Reconciler: &Reconciler{Policy: policy}, now: state.Serving.Certificate().NotAfter.Add(-left)}
		next, err := p.advance(t.Context(), state, state, rotation{published: stuck, switched: stuck})
		require.NoError(t, err)
		assert.Len(t, next.Roots, 2)
		return next.Serving
	}
	assert.Same(t, state.Serving, servedWith(61*time.Minute))
	assert.Same(t, state.Next, servedWith(59*time.Minute))
}
