package cni

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// BenchmarkBindToAnnotation runs from before the binding is sent until a watch shows the address.
func BenchmarkBindToAnnotation(b *testing.B) {
	const capacity = 49 * 16
	s := newScene(b, controlplane.New(b, controlplane.Options{}))
	s.configure(ipam, prefixes, fmt.Sprint("minimum-ip-target=", capacity))
	s.addNode("i-1", "m5.metal")
	s.waitWarm(s.start(), capacity)
	s.installGuard()
	pods, err := s.Client.Watch(b.Context(), &corev1.PodList{}, client.InNamespace(s.NS))
	require.NoError(b, err)
	defer pods.Stop()

	var took fixture.Latencies
	for b.Loop() {
		require.Less(b, len(took), capacity, "the node is full: pass -benchtime 500x")
		b.StopTimer()
		pod := s.addPod(fmt.Sprint("pod-", len(took)), "")
		b.StartTimer()
		began := time.Now()
		s.bind(pod, "i-1")
		until(b, pods, func(seen *corev1.Pod) bool { return seen.Name == pod.Name && seen.Annotations[vpccni.Address] != "" })
		took = append(took, time.Since(began))
	}
	took.Report(b)
}

func until[T client.Object](b *testing.B, events watch.Interface, done func(T) bool) {
	for event := range events.ResultChan() {
		if object, ok := event.Object.(T); ok && done(object) {
			return
		}
	}
	b.Fatal("the watch ended")
}

func BenchmarkNodes(b *testing.B) {
	nodes := fixture.Scaled(1000)
	s := newScene(b, controlplane.New(b, controlplane.Options{}))
	for i := range nodes {
		id := fmt.Sprint("i-", i)
		s.cloud.Launch(id, "m5.large", netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i / 50), 0, 0}), 19))
		s.Create(windowsNode(id))
	}
	s.configure(ipam)
	manager := s.start("--ec2-write-rate=10000")
	s.waitWarm(manager, float64(3*nodes))

	// A change of mode and cool-down gives each node an event and a patch, while EC2 swaps its blocks.
	b.Run("settings change", func(b *testing.B) {
		events, err := s.Client.Watch(b.Context(), &corev1.NodeList{})
		require.NoError(b, err)
		defer events.Stop()
		for round := 1; b.Loop(); round++ {
			coolDown, capacity, warm := time.Duration(100+round)*time.Second, []int64{9, 144}[round%2], []float64{3, 16}[round%2]
			s.configure(ipam, fmt.Sprint("enable-windows-prefix-delegation=", round%2), fmt.Sprint("branch-eni-cooldown=", coolDown.Seconds()))
			reached := map[string]bool{}
			until(b, events, func(node *corev1.Node) bool {
				if node.Annotations["podfitter.dev/address-cool-down"] == coolDown.String() && node.Status.Capacity.Name(vpccni.Address, "").Value() == capacity {
					reached[node.Name] = true
				}
				return len(reached) == nodes
			})
			b.StopTimer()
			s.waitWarm(manager, warm*float64(nodes))
			b.StartTimer()
		}
	})

	// This runs from starting the process until every pool is rebuilt.
	b.Run("recovery", func(b *testing.B) {
		metrics, err := manager.Metrics(b.Context())
		require.NoError(b, err)
		held, describes, writes := metrics.Sum("podfitter_cni_addresses", nil), s.ec2Describes(), s.ec2Writes()
		for b.Loop() {
			manager.Kill()
			require.NoError(b, manager.Start(b.Context()))
			s.waitMetric(manager, "podfitter_cni_addresses", nil, held)
		}
		b.ReportMetric(float64(s.ec2Describes()-describes)/float64(b.N), "describes/op")
		b.ReportMetric(float64(s.ec2Writes()-writes)/float64(b.N), "ec2-writes/op")
	})
}

func (s *scene) ec2Describes() (total int) {
	for action, count := range s.cloud.Calls() {
		if strings.HasPrefix(action, "Describe") {
			total += count
		}
	}
	return total
}
