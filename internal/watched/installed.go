package watched

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
)

// OnceInstalled calls follow at once if the cluster serves the kind, and otherwise when its CRD appears.
func (c *Cluster) OnceInstalled(kind install.Kind, follow func()) {
	if _, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); !meta.IsNoMatchError(err) {
		follow()
		return
	}
	start := sync.OnceFunc(follow)
	definitions := &metav1.PartialObjectMetadataList{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinitionList"}
	Follow(c, NewTable[struct{}, NoIndex](nil), Source[struct{}]{
		List: definitions, Only: client.ObjectKey{Name: kind.CRD()}, Need: IfAvailable,
		Row: func(client.Object) *struct{} {
			start()
			return nil
		},
	})
}
