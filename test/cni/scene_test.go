// Package cni tests the cni-config feature on a real control plane, against the real binary with
// the chart's RBAC rules and policy for that feature alone. EC2 is a stand-in.
package cni

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

const (
	timeout = 2 * time.Minute
	// quiet is how long something must not happen.
	quiet = time.Second

	cniOnly  = "features={cni-config}"
	ipam     = "enable-windows-ipam=true"
	prefixes = "enable-windows-prefix-delegation=true"
)

var (
	subnet = netip.MustParsePrefix("10.0.0.0/19")

	// A cluster has one ConfigMap, so tests take turns on the shared one.
	shared *controlplane.ControlPlane
	turn   sync.Mutex
)

func TestMain(m *testing.M) {
	// Those that wait for their turn must not keep the slow test from starting.
	_ = flag.Set("test.parallel", "32")
	code := m.Run()
	if shared != nil {
		shared.Stop()
	}
	os.Exit(code)
}

type scene struct {
	*controlplane.ControlPlane
	t         testing.TB
	cloud     *ec2.Cloud
	endpoint  string
	namespace string
	began     time.Time
}

func inTurn(t *testing.T) *scene {
	if testing.Short() {
		t.Skip("needs a control plane")
	}
	t.Parallel()
	turn.Lock()
	t.Cleanup(turn.Unlock)
	if shared == nil {
		var err error
		shared, err = controlplane.Start(t.Context(), controlplane.Options{})
		require.NoError(t, err)
	}
	s := newScene(t, shared)
	t.Cleanup(func() {
		ctx := context.Background()
		assert.NoError(t, s.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(s.namespace), client.GracePeriodSeconds(0)))
		assert.NoError(t, s.Client.DeleteAllOf(ctx, &corev1.Node{}))
		assert.NoError(t, client.IgnoreNotFound(s.Client.Delete(ctx, configMap())))
	})
	return s
}

func newScene(tb testing.TB, cluster *controlplane.ControlPlane) *scene {
	cloud := ec2.New()
	server := httptest.NewServer(cloud)
	tb.Cleanup(server.Close)
	return &scene{cluster, tb, cloud, server.URL, cluster.Namespace(tb), time.Now()}
}

func (s *scene) options(args ...string) controlplane.ManagerOptions {
	return controlplane.ManagerOptions{Args: append([]string{"--features=cni-config"}, args...), Values: []string{cniOnly}, Env: ec2.Environment(s.endpoint)}
}

func (s *scene) start(args ...string) *controlplane.Manager {
	return s.RunManager(s.t, s.options(args...))
}

func (s *scene) installGuard() {
	objects, err := controlplane.RenderChart(s.t.Context(), cniOnly)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Apply(s.t.Context(), "", slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return !strings.HasPrefix(object.GetKind(), "ValidatingAdmissionPolicy")
	})...))
	forged := s.windowsPod("forged", "")
	forged.Annotations = map[string]string{vpccni.Address: "10.0.0.9/19"}
	s.eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, s.Client.Create(s.t.Context(), forged.DeepCopy(), client.DryRunAll), "only podfitter")
	})
}

func (s *scene) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, timeout, 50*time.Millisecond)
}

func (s *scene) create(object client.Object) {
	s.t.Helper()
	require.NoError(s.t, s.Client.Create(s.t.Context(), object))
}

func (s *scene) delete(object client.Object) {
	s.t.Helper()
	require.NoError(s.t, s.Client.Delete(s.t.Context(), object, client.GracePeriodSeconds(0)))
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: vpccni.Namespace, Name: vpccni.ConfigMapName}, Data: map[string]string{}}
}

// configure replaces the ConfigMap's data with key=value pairs.
func (s *scene) configure(pairs ...string) {
	object := configMap()
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		object.Data[key] = value
	}
	if s.Client.Update(s.t.Context(), object.DeepCopy()) != nil {
		s.create(object)
	}
}

// windowsNode is named after its instance.
func windowsNode(id string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{corev1.LabelOSStable: "windows"}},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///us-west-2a/" + id},
	}
}

func (s *scene) addNode(id, instanceType string) *corev1.Node {
	s.cloud.Launch(id, instanceType, subnet)
	node := windowsNode(id)
	s.create(node)
	return node
}

func (s *scene) windowsPod(name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name},
		Spec: corev1.PodSpec{
			NodeName: node, NodeSelector: map[string]string{corev1.LabelOSStable: "windows"},
			Containers: []corev1.Container{{Name: "app", Image: "app"}},
		},
	}
}

func (s *scene) addPod(name, node string) *corev1.Pod {
	pod := s.windowsPod(name, node)
	s.create(pod)
	return pod
}

func requestsAddress(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Resources.Requests.Name(vpccni.Address, "").Value() == 1
}

func (s *scene) waitInjecting(want bool) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		pod := s.windowsPod("probe", "")
		require.NoError(c, s.Client.Create(s.t.Context(), pod, client.DryRunAll))
		assert.Equal(c, want, requestsAddress(pod))
	})
}

func (s *scene) annotationOf(pod *corev1.Pod) string {
	assert.NoError(s.t, s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(pod), pod))
	return pod.Annotations[vpccni.Address]
}

func (s *scene) waitAddress(pod *corev1.Pod) netip.Prefix {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.NotEmpty(c, s.annotationOf(pod)) })
	return netip.MustParsePrefix(pod.Annotations[vpccni.Address])
}

// capacityOf is empty for a node that does not list the resource.
func (s *scene) capacityOf(name string) string {
	var node corev1.Node
	assert.NoError(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Name: name}, &node))
	if quantity, listed := node.Status.Capacity[vpccni.Address]; listed {
		return quantity.String()
	}
	return ""
}

func (s *scene) waitCapacity(name, want string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, want, s.capacityOf(name), name) })
}

func (s *scene) waitBlocks(id string, want int) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Len(c, s.cloud.Blocks(id), want, id) })
}

func (s *scene) waitMetric(manager *controlplane.Manager, name string, labels controlplane.Labels, want float64) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		metrics, err := manager.Metrics(s.t.Context())
		require.NoError(c, err)
		assert.Equal(c, want, metrics.Sum(name, labels))
	})
}

func (s *scene) waitWarm(manager *controlplane.Manager, want float64) {
	s.t.Helper()
	s.waitMetric(manager, "podfitter_cni_addresses", controlplane.Labels{"state": "warm"}, want)
}

// notes returns those of this test's events, oldest first.
func (s *scene) notes(name, reason string) (notes []string) {
	var events eventsv1.EventList
	assert.NoError(s.t, s.Client.List(s.t.Context(), &events, client.MatchingFields{"regarding.name": name, "reason": reason}))
	slices.SortFunc(events.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	for _, event := range events.Items {
		if event.EventTime.After(s.began) {
			notes = append(notes, event.Note)
		}
	}
	return notes
}

func (s *scene) waitEvent(name, reason, text string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, strings.Join(s.notes(name, reason), "\n"), text) })
}

func (s *scene) callsSince(since time.Time) controlplane.APICalls {
	calls, err := s.APICalls(since)
	require.NoError(s.t, err)
	return calls
}

func (s *scene) ec2Writes() int { return s.cloud.Calls()[ec2.Assign] + s.cloud.Calls()[ec2.Unassign] }
