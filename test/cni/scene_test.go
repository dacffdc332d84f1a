// Package cni tests the cni-config feature on a real control plane, against the real binary with
// the chart's RBAC rules and policy for that feature alone. EC2 is a stand-in.
package cni

import (
	"context"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

const (
	// quiet is how long something must not happen.
	quiet = time.Second

	cniOnly  = "features={cni-config}"
	ipam     = "enable-windows-ipam=true"
	prefixes = "enable-windows-prefix-delegation=true"
)

var (
	subnet = netip.MustParsePrefix("10.0.0.0/19")

	// A cluster has one ConfigMap, so tests take turns on the shared one.
	shared = &controlplane.Shared{}
	turn   sync.Mutex
)

// Those that wait for their turn must not keep the slow test from starting.
func TestMain(m *testing.M) { controlplane.Main(m, 32, shared) }

type scene struct {
	controlplane.Scene
	cloud    *ec2.Cloud
	endpoint string
	began    time.Time
}

func inTurn(t *testing.T) *scene {
	t.Parallel()
	turn.Lock()
	t.Cleanup(turn.Unlock)
	s := newScene(t, shared.Need(t))
	t.Cleanup(func() {
		ctx := context.Background()
		assert.NoError(t, s.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(s.NS), client.GracePeriodSeconds(0)))
		assert.NoError(t, s.Client.DeleteAllOf(ctx, &corev1.Node{}))
		assert.NoError(t, client.IgnoreNotFound(s.Client.Delete(ctx, configMap())))
	})
	return s
}

func newScene(tb testing.TB, cluster *controlplane.ControlPlane) *scene {
	cloud := ec2.New()
	server := httptest.NewServer(cloud)
	tb.Cleanup(server.Close)
	return &scene{cluster.NewScene(tb), cloud, server.URL, time.Now()}
}

func (s *scene) options(args ...string) controlplane.ManagerOptions {
	return controlplane.ManagerOptions{Args: append([]string{"--features=cni-config"}, args...), Values: []string{cniOnly}, Env: ec2.Environment(s.endpoint)}
}

func (s *scene) start(args ...string) *controlplane.Manager {
	return s.RunManager(s.T, s.options(args...))
}

func (s *scene) installGuard() {
	objects, err := controlplane.RenderChart(s.T.Context(), cniOnly)
	require.NoError(s.T, err)
	require.NoError(s.T, s.Apply(s.T.Context(), "", slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return !strings.HasPrefix(object.GetKind(), "ValidatingAdmissionPolicy")
	})...))
	forged := s.windowsPod("forged", "")
	forged.Annotations = map[string]string{vpccni.Address: "10.0.0.9/19"}
	s.Eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, s.Client.Create(s.T.Context(), forged.DeepCopy(), client.DryRunAll), "only podfitter")
	})
}

func (s *scene) delete(object client.Object) {
	s.T.Helper()
	s.Delete(object, client.GracePeriodSeconds(0))
}

func configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{Namespace: vpccni.Namespace, Name: vpccni.ConfigMapName, Data: map[string]string{}}
}

// configure replaces the ConfigMap's data with key=value pairs.
func (s *scene) configure(pairs ...string) {
	object := configMap()
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		object.Data[key] = value
	}
	if s.Client.Update(s.T.Context(), object.DeepCopy()) != nil {
		s.Create(object)
	}
}

// windowsNode is named after its instance.
func windowsNode(id string) *corev1.Node {
	return &corev1.Node{
		Name: id, Labels: map[string]string{corev1.LabelOSStable: "windows"},
		Spec: corev1.NodeSpec{ProviderID: "aws:///us-west-2a/" + id},
	}
}

func (s *scene) addNode(id, instanceType string) *corev1.Node {
	s.cloud.Launch(id, instanceType, subnet)
	node := windowsNode(id)
	s.Create(node)
	return node
}

func (s *scene) windowsPod(name, node string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: s.NS, Name: name,
		Spec: corev1.PodSpec{
			NodeName: node, NodeSelector: map[string]string{corev1.LabelOSStable: "windows"},
			Containers: []corev1.Container{{Name: "app", Image: "app"}},
		},
	}
}

func (s *scene) addPod(name, node string) *corev1.Pod {
	pod := s.windowsPod(name, node)
	s.Create(pod)
	return pod
}

func requestsAddress(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Resources.Requests.Name(vpccni.Address, "").Value() == 1
}

func (s *scene) waitInjecting(want bool) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		pod := s.windowsPod("probe", "")
		require.NoError(c, s.Client.Create(s.T.Context(), pod, client.DryRunAll))
		assert.Equal(c, want, requestsAddress(pod))
	})
}

func (s *scene) annotationOf(pod *corev1.Pod) string {
	assert.NoError(s.T, s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(pod), pod))
	return pod.Annotations[vpccni.Address]
}

func (s *scene) waitAddress(pod *corev1.Pod) netip.Prefix {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.NotEmpty(c, s.annotationOf(pod)) })
	return netip.MustParsePrefix(pod.Annotations[vpccni.Address])
}

// capacityOf is empty for a node that does not list the resource.
func (s *scene) capacityOf(name string) string {
	var node corev1.Node
	assert.NoError(s.T, s.Client.Get(s.T.Context(), client.ObjectKey{Name: name}, &node))
	if quantity, listed := node.Status.Capacity[vpccni.Address]; listed {
		return quantity.String()
	}
	return ""
}

func (s *scene) waitCapacity(name, want string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Equal(c, want, s.capacityOf(name), name) })
}

func (s *scene) waitBlocks(id string, want int) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Len(c, s.cloud.Blocks(id), want, id) })
}

func (s *scene) waitMetric(manager *controlplane.Manager, name string, labels controlplane.Labels, want float64) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		metrics, err := manager.Metrics(s.T.Context())
		require.NoError(c, err)
		assert.Equal(c, want, metrics.Sum(name, labels))
	})
}

func (s *scene) waitWarm(manager *controlplane.Manager, want float64) {
	s.T.Helper()
	s.waitMetric(manager, "podfitter_cni_addresses", controlplane.Labels{"state": "warm"}, want)
}

// notes returns those of this test's events, oldest first.
func (s *scene) notes(name, reason string) (notes []string) {
	for _, event := range s.Events(client.MatchingFields{"regarding.name": name, "reason": reason}) {
		if event.EventTime.After(s.began) {
			notes = append(notes, event.Note)
		}
	}
	return notes
}

func (s *scene) waitEvent(name, reason, text string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) { assert.Contains(c, strings.Join(s.notes(name, reason), "\n"), text) })
}

func (s *scene) ec2Writes() int { return s.cloud.Calls()[ec2.Assign] + s.cloud.Calls()[ec2.Unassign] }
