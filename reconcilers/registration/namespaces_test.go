package registration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/fixture"
)

// A real watch cannot be made to lag on demand, so a store stands in for the API server.
func TestALaggingReplicaDoesNotReopen(t *testing.T) {
	scheme, kind := runtime.NewScheme(), cloudsql.Compiler{}.Kind()
	require.NoError(t, cloudsqlv1.AddToScheme(scheme))
	catalog, live := sidecar.NewCatalog(kind), fake.NewClientBuilder().WithScheme(scheme).WithObjects(fixture.Proxy("unseen", "db", "Pod", "web"))
	for _, namespace := range []string{"seen", "kube-system"} {
		resource := fixture.Proxy(namespace, "db", "Pod", "web")
		catalog.Set(kind.Compile(resource))
		live.WithObjects(resource)
	}
	r := &Reconciler{options: Options{Scope: scope, Catalog: catalog}, live: live.Build()}
	named := sets.New("unseen", "emptied")

	assert.Equal(t, []string{"emptied", "seen", "unseen"}, r.namespacesToClose(t.Context(), named))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{"seen", "unseen"}, r.namespacesToClose(t.Context(), named))
	}, time.Minute, reopenDelay)
}
