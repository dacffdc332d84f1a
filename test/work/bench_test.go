package work

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const (
	idleWindow       = 15 * time.Second
	unrelatedObjects = 10_000
	driftSamples     = 20
)

// BenchmarkWorks places Works of ConfigMaps through new control planes, once per applier.
// KUBEFLEET_MEMBER_AGENT adds that program to compare with.
func BenchmarkWorks(b *testing.B) {
	works, each := fixture.Scaled(20), 100
	b.Run("podfitter", func(b *testing.B) {
		s := newBenchScene(b)
		s.start()
		s.measure(b, works, each)
		s.measureDrift(b, works)
		s.measureMemory(b)
	})
	if agent := os.Getenv("KUBEFLEET_MEMBER_AGENT"); agent != "" {
		b.Run("kubefleet", func(b *testing.B) {
			s := newBenchScene(b)
			s.runMemberAgent(b, agent)
			s.measure(b, works, each)
		})
	}
}

func newBenchScene(b *testing.B) *scene {
	hub := controlplane.New(b, controlplane.Options{CRDs: []string{"testdata/internalmemberclusters.yaml"}})
	l, err := newLink(b.Context(), hub, controlplane.New(b, controlplane.Options{}))
	require.NoError(b, err)
	s := newScene(b, l)
	s.join()
	return s
}

func (s *scene) measure(b *testing.B, works, each int) {
	s.put("warm-up", byDefault, configMap("warm-up", ""))
	s.awaitApplied("warm-up")
	objects := float64(works * each)

	elapsed, calls := s.timeEdition(b, works, each, "first")
	b.ReportMetric(elapsed.Seconds(), "first-s")
	b.ReportMetric(float64(len(calls))/objects, "first-calls/object")
	elapsed, calls = s.timeEdition(b, works, each, "second")
	b.ReportMetric(elapsed.Seconds(), "change-s")
	b.ReportMetric(float64(len(calls))/objects, "change-calls/object")

	since := time.Now()
	time.Sleep(idleWindow)
	b.ReportMetric(float64(len(s.callsSince(b, since).Writes())), "idle-writes")
	b.ReportMetric(0, "ns/op")
}

// timeEdition runs from the first write of a Work until each reports its new generation available.
// Only the first object of each Work depends on the edition.
func (s *scene) timeEdition(b *testing.B, works, each int, edition string) (time.Duration, controlplane.APICalls) {
	specs := make([]placement.WorkSpec, works)
	for w := range specs {
		manifests := []string{configMap(fmt.Sprintf("c%d-0", w), "k: "+edition)}
		for i := 1; i < each; i++ {
			manifests = append(manifests, configMap(fmt.Sprintf("c%d-%d", w, i), "k: v"))
		}
		specs[w].Workload = s.workload(manifests)
	}
	var list placement.WorkList
	require.NoError(b, s.hub.Client.List(b.Context(), &list, client.InNamespace(s.hubNamespace)))
	generation := int64(1)
	if len(list.Items) > works {
		generation++
	}
	// The API server ends a watch that falls behind.
	events, err := watchtools.NewRetryWatcherWithContext(b.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return s.hub.Client.Watch(ctx, &placement.WorkList{}, &client.ListOptions{Namespace: s.hubNamespace, Raw: &options})
		},
	})
	require.NoError(b, err)
	defer events.Stop()
	finished := make(chan int, 1)
	go func() {
		done := map[string]bool{s.workKey("warm-up").Name: true}
		for event := range events.ResultChan() {
			if work, ok := event.Object.(*placement.Work); ok {
				available := meta.FindStatusCondition(work.Status.Conditions, placement.ConditionAvailable)
				if available != nil && available.Reason == placement.AllManifestsAvailable && available.ObservedGeneration == generation {
					done[work.Name] = true
				}
			}
			if len(done) > works {
				break
			}
		}
		finished <- len(done) - 1
	}()

	started := time.Now()
	for w, spec := range specs {
		s.putSpec(fmt.Sprint("w", w), spec)
	}
	require.Equal(b, works, <-finished)
	elapsed := time.Since(started)
	b.Logf("the %s edition took %s", edition, elapsed)
	assert.Equal(b, edition, s.data(b, "c0-0")["k"])
	return elapsed, s.callsSince(b, started)
}

// callsSince counts requests to both clusters, but for heartbeats.
func (s *scene) callsSince(b *testing.B, since time.Time) controlplane.APICalls {
	onHub, err := s.hub.APICalls(since)
	require.NoError(b, err)
	onMember, err := s.member.APICalls(since)
	require.NoError(b, err)
	return append(onHub, onMember...).Where(func(call controlplane.APICall) bool {
		return !strings.HasPrefix(call.Resource, "internalmemberclusters")
	})
}

// measureDrift reports the longest time from an edit on the member to its repair.
func (s *scene) measureDrift(b *testing.B, works int) {
	var longest time.Duration
	for i := range driftSamples {
		name := fmt.Sprintf("c%d-%d", i%works, i+1)
		started := time.Now()
		s.edit(configMap(name, ""), `{data: {k: drifted}}`)
		require.EventuallyWithT(b, func(c *assert.CollectT) { assert.Equal(c, "v", s.data(c, name)["k"]) }, patience, 5*time.Millisecond)
		longest = max(longest, time.Since(started))
	}
	b.ReportMetric(longest.Seconds(), "drift-max-s")
}

// measureMemory reads the resident size, and again after the member has gained many objects of a watched kind.
func (s *scene) measureMemory(b *testing.B) {
	report := func(unit string) {
		metrics, err := s.manager.Metrics(b.Context())
		require.NoError(b, err)
		b.ReportMetric(metrics.Sum("process_resident_memory_bytes", nil)/(1<<20), unit)
	}
	report("MiB")
	for i := range unrelatedObjects {
		unrelated := &corev1.ConfigMap{
			Namespace: s.NS, Name: fmt.Sprint("unrelated-", i), Annotations: map[string]string{"k": strings.Repeat("v", 8<<10)},
		}
		require.NoError(b, s.member.Client.Create(b.Context(), unrelated))
	}
	report("crowded-MiB")
}
