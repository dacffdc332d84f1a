package work

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfitter/podfitter/internal/manifest"
)

// vacancies extend the grace of an object to its Namespace and its CRD, whose deletion would cut it short.
// Nothing is lost with them at a restart, since every grace then starts anew.
type vacancies struct {
	mu         sync.Mutex
	namespaces map[string]time.Time
	kinds      map[schema.GroupKind]time.Time
}

// note starts the grace of all that a Work listed until now.
func (v *vacancies) note(list *manifest.List, now time.Time, grace time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.namespaces == nil {
		v.namespaces, v.kinds = map[string]time.Time{}, map[schema.GroupKind]time.Time{}
	}
	maps.DeleteFunc(v.namespaces, func(_ string, end time.Time) bool { return end.Before(now) })
	maps.DeleteFunc(v.kinds, func(_ schema.GroupKind, end time.Time) bool { return end.Before(now) })
	for _, m := range list.Manifests {
		v.namespaces[m.Namespace], v.kinds[m.GroupKind] = now.Add(grace), now.Add(grace)
	}
}

// graceEnd returns when the last grace ends in a Namespace, or in a CRD that defines the given kind. It is zero if there is none.
func (v *vacancies) graceEnd(key manifest.Key, defined schema.GroupKind) time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch key.GroupKind {
	case manifest.NamespaceKind:
		return v.namespaces[key.Name]
	case manifest.CRDKind:
		return v.kinds[defined]
	default:
		return time.Time{}
	}
}
