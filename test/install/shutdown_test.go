package install_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReviewThatCrossesAShutdownGoesToAnotherReplica(t *testing.T) {
	r := newFixture(t).startReplicas()
	leaving, staying := r.managers[0], r.managers[1]

	// The API server is left with idle connections to the first replica only.
	r.SetEndpoint(staying, false)
	namespace := r.namespaceWithResource()
	r.waitClosed(namespace)
	r.Eventually(func(c *assert.CollectT) { assert.NoError(c, r.admitWithSidecar(namespace)) })
	r.SetEndpoint(staying, true)
	r.SetEndpoint(leaving, false)

	release := r.HoldReplies()
	defer release()
	require.NoError(t, leaving.Stop())
	time.AfterFunc(time.Second, release)
	require.NoError(t, r.admitWithSidecar(namespace))
}
