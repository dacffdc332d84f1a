package work

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

// fuse cuts the applier off at a chosen write, just before or just after the API server gets it.
type fuse struct {
	writesLeft atomic.Int64
	deliver    atomic.Bool
}

func (f *fuse) around(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	if r.Method == http.MethodGet {
		forward.ServeHTTP(w, r)
		return
	}
	switch left := f.writesLeft.Add(-1); {
	case left > 0:
		forward.ServeHTTP(w, r)
		return
	case left == 0 && f.deliver.Load():
		forward.ServeHTTP(httptest.NewRecorder(), r)
	}
	w.WriteHeader(http.StatusServiceUnavailable)
}

// model is what the hub wants: for each object, its Work and its content.
type model struct {
	*scene
	random *rand.Rand
	works  []string
	home   map[string]string
	value  map[string]string
	// uids has the objects that were seen on the member and have been wanted ever since.
	uids map[string]types.UID
}

func (m *model) publish(work string) {
	var manifests []string
	for _, name := range slices.Sorted(maps.Keys(m.home)) {
		if m.home[name] == work {
			manifests = append(manifests, configMap(name, m.value[name]+": v"))
		}
	}
	m.put(work, []placement.ApplyStrategy{byDefault, serverSide}[m.random.IntN(2)], manifests...)
}

func (m *model) edit(step int) {
	name, slot := fmt.Sprint("c", m.random.IntN(8)), m.random.IntN(len(m.works))
	work, from := m.works[slot], m.home[name]
	switch choice := m.random.IntN(10); {
	case choice == 0: // the Work is deleted, and another takes about half of its objects
		m.works[slot] = fmt.Sprint("w", step)
		for _, name := range slices.Sorted(maps.Keys(m.home)) {
			if m.home[name] == work && m.random.IntN(2) == 0 {
				m.home[name] = m.works[slot]
			} else if m.home[name] == work {
				delete(m.home, name)
				delete(m.uids, name)
			}
		}
		m.publish(m.works[slot])
		m.deleteWork(work)
	case choice < 4 && from != "":
		delete(m.home, name)
		delete(m.uids, name)
		m.publish(from)
	default: // add, change or move
		m.home[name], m.value[name] = work, fmt.Sprint("k", step)
		m.publish(work)
		if from != "" && from != work {
			m.publish(from)
		}
	}
}

func (m *model) placed(t require.TestingT) map[string]corev1.ConfigMap {
	var list corev1.ConfigMapList
	require.NoError(t, m.member.Client.List(m.T.Context(), &list, client.InNamespace(m.NS)))
	objects := map[string]corev1.ConfigMap{}
	for _, object := range list.Items {
		objects[object.Name] = object
	}
	return objects
}

func TestRandomEditsAndCrashesEndWithExactlyTheWantedObjects(t *testing.T) {
	needControlPlanes(t)
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := private(t, upstream.ControlPlane, own.ControlPlane)
			var f fuse
			interpose(t, s.hubKubeconfig, f.around)
			interpose(t, s.manager.Kubeconfig, f.around)
			s.manager.Options.Args = append(s.manager.Options.Args, "--prune-grace=0s")
			m := &model{
				scene: s, random: rand.New(rand.NewPCG(seed, 1)), works: []string{"a", "b", "c"},
				home: map[string]string{}, value: map[string]string{}, uids: map[string]types.UID{},
			}
			for _, work := range m.works {
				m.publish(work)
			}

			crashes := 0
			for round := range 10 {
				f.writesLeft.Store(int64(1 + m.random.IntN(20)))
				f.deliver.Store(m.random.IntN(2) == 0)
				s.start()
				for i := range 4 {
					m.edit(round*4 + i)
				}
				for deadline := time.Now().Add(2 * time.Second); f.writesLeft.Load() > 0 && time.Now().Before(deadline); {
					time.Sleep(5 * time.Millisecond)
				}
				if f.writesLeft.Load() <= 0 {
					crashes++
				}
				s.manager.Kill()

				placed := m.placed(t)
				for name, uid := range m.uids {
					require.Equal(t, uid, placed[name].UID, "round %d: %s was deleted while it was wanted", round, name)
				}
				for name := range m.home {
					// An object with its latest content is not about to be hit by a delete from before it was wanted again.
					if object := placed[name]; object.Data[m.value[name]] != "" {
						m.uids[name] = object.UID
					}
				}
			}
			require.NotZero(t, crashes)

			f.writesLeft.Store(1 << 40)
			s.start()
			want := map[string]string{}
			for name, work := range m.home {
				want[name] = fmt.Sprint(s.workKey(work).Name, map[string]string{m.value[name]: "v"})
			}
			s.Eventually(func(c *assert.CollectT) {
				got := map[string]string{}
				for name, object := range m.placed(c) {
					require.Len(c, object.OwnerReferences, 1)
					got[name] = fmt.Sprint(object.OwnerReferences[0].Name, object.Data)
				}
				assert.Equal(c, want, got)

				var works placement.WorkList
				require.NoError(c, s.hub.Client.List(t.Context(), &works, client.InNamespace(s.hubNamespace)))
				assert.Len(c, works.Items, len(m.works))
				recorded := 0
				for _, work := range m.works {
					recorded += len(s.record(c, work).Status.AppliedResources)
				}
				assert.Equal(c, len(want), recorded)
			})
			placed := m.placed(t)
			for name, uid := range m.uids {
				assert.Equal(t, uid, placed[name].UID, name)
			}
		})
	}
}
