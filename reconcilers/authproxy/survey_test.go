package authproxy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func link(object, owner client.Object, kind string) {
	object.SetUID(types.UID(object.GetName()))
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))})
}

// BenchmarkSurvey shows that one resource's status costs time in proportion to the pods that it selects.
func BenchmarkSurvey(b *testing.B) {
	for _, size := range []struct{ deployments, replicas int }{{1000, 5}, {10000, 5}, {1, 5000}, {1, 50000}} {
		b.Run(fmt.Sprintf("%dx%d", size.deployments, size.replicas), func(b *testing.B) {
			kind := cloudsql.Compiler{}.Kind()
			r := &Reconciler{Index: workload.NewIndex(nil, nil), Catalog: sidecar.NewCatalog(kind), Board: rollout.NewBoard()}
			for i := range size.deployments {
				deployment := fixture.Deployment("shop", fmt.Sprint("web-", i), 1)
				deployment.UID = types.UID(deployment.Name)
				replicaSet := fixture.ReplicaSet("shop", deployment.Name+"-r", 1)
				link(replicaSet, deployment, "Deployment")
				r.Index.SetWorkload(workload.Of(deployment))
				r.Index.SetWorkload(workload.Of(replicaSet))
				for j := range size.replicas {
					pod := fixture.Pod("shop", fmt.Sprint(replicaSet.Name, j))
					link(pod, replicaSet, "ReplicaSet")
					r.Index.SetPod(workload.PodOf(pod, false))
				}
			}
			resource := fixture.Proxy("shop", "db", "Deployment", "")
			resource.Spec.WorkloadSelector.Selector = &metav1.LabelSelector{}
			plan := kind.Compile(resource)
			r.Catalog.Set(plan)
			for b.Loop() {
				require.Len(b, r.survey(plan), size.deployments)
			}
		})
	}
}
