package serving

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/podfitter/podfitter/internal/rewatch"
)

// watchedSecret follows one Secret by name, which is all that RBAC allows.
type watchedSecret struct {
	key      string
	store    toolscache.Store
	informer toolscache.Controller
}

func watchSecret(core rest.Interface, namespace, name string, changed func()) *watchedSecret {
	store, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: rewatch.Promptly(toolscache.NewListWatchFromClient(core, "secrets", namespace, fields.OneTermEqualSelector("metadata.name", name))),
		ObjectType:    &corev1.Secret{},
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(any, any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
	})
	return &watchedSecret{key: namespace + "/" + name, store: store, informer: informer}
}

// start returns once the Secret has been read, or false if ctx ended first.
func (w *watchedSecret) start(ctx context.Context) bool {
	go w.informer.RunWithContext(ctx)
	return toolscache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced)
}

// get returns the shared, cached Secret, or an empty one if there is none.
func (w *watchedSecret) get() *corev1.Secret {
	item, _, _ := w.store.GetByKey(w.key)
	if secret, ok := item.(*corev1.Secret); ok {
		return secret
	}
	return &corev1.Secret{}
}
