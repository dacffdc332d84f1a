package registration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
)

// A real cache cannot be made to lag on demand, so two stores stand in for it and the API server.
func TestALaggingReplicaDoesNotReopen(t *testing.T) {
	holding := func(namespaces ...string) client.Client {
		scheme := runtime.NewScheme()
		require.NoError(t, cloudsqlv1.AddToScheme(scheme))
		store := fake.NewClientBuilder().WithScheme(scheme)
		for _, namespace := range namespaces {
			store.WithObjects(&cloudsqlv1.AuthProxyWorkload{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}})
		}
		return store.Build()
	}
	r := &Reconciler{
		options: Options{Scope: scope, Kinds: []Kind{AuthProxyWorkloads}},
		client:  holding("seen", "kube-system"),
		live:    holding("seen", "kube-system", "unseen"),
	}
	named := sets.New("unseen", "emptied")

	closed, err := r.namespacesToClose(t.Context(), named)
	require.NoError(t, err)
	assert.Equal(t, []string{"emptied", "seen", "unseen"}, closed)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		closed, err := r.namespacesToClose(t.Context(), named)
		require.NoError(c, err)
		assert.Equal(c, []string{"seen", "unseen"}, closed)
	}, time.Minute, reopenDelay)
}
