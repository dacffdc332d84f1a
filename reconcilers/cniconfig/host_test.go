package cniconfig

import (
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/internal/watched"
)

var blocks = []netip.Prefix{netip.MustParsePrefix("10.0.0.5/32"), netip.MustParsePrefix("10.0.0.6/32"), netip.MustParsePrefix("10.0.0.7/32")}

// leader has books on a clock of its own, and no controllers. Every interface shows the same three blocks.
type leader struct {
	*reconciler
	now time.Time
}

func newLeader(t *testing.T) *leader {
	cluster := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			if configMaps, ok := list.(*corev1.ConfigMapList); ok {
				configMaps.Items = []corev1.ConfigMap{{
					Namespace: vpccni.Namespace, Name: vpccni.ConfigMapName, Data: map[string]string{"enable-windows-ipam": "true"},
				}}
			}
			return nil
		},
	}).Build()
	var config *vpccni.Config
	require.NoError(t, watched.Snapshot(t.Context(), cluster, nil, func(c *watched.Cluster) { config = vpccni.Follow(c) }))
	return &leader{newReconciler(Options{}, logr.Discard(), &events.FakeRecorder{}, config), time.Now()}
}

func (l *leader) register(name, instanceID string) {
	l.nodes.Set("", name, &node{name: name, uid: types.UID(name + instanceID), instanceID: instanceID})
}

func (l *leader) addPod(name, nodeName string, address netip.Addr) {
	l.podChanged(nil, &pod{UID: types.UID(name), Address: address, Requests: true, name: name, version: "1", node: nodeName})
}

// settle lets more than a cool-down pass.
func (l *leader) settle() {
	for range 2 * vpccni.DefaultCoolDown / pulseInterval {
		l.now = l.now.Add(pulseInterval)
		for _, key := range l.nodeNames() {
			if h := l.refresh(key, l.now); h != nil {
				l.observed(look{h, h.node, &ec2api.Instance{Slots: 9, SubnetBits: 19}}, l.now, l.now, blocks)
			}
		}
	}
}

func (l *leader) returns(key string) []netip.Prefix {
	change, _ := l.refresh(key, l.now).pool.Begin(l.now)
	return slices.SortedFunc(slices.Values(change.Return), netip.Prefix.Compare)
}

func TestAPodKeepsItsAddressWhenItsInstanceTakesAnotherName(t *testing.T) {
	l := newLeader(t)
	l.addPod("earlier", "old-name", blocks[0].Addr())
	l.register("new-name", "i-1")
	l.settle()
	l.addPod("later", "new-name", netip.Addr{})
	h := l.refresh("new-name", l.now)
	grants := l.allot(h)
	require.Len(t, grants, 1)
	assert.Equal(t, blocks[1].Addr(), grants[0].address.Addr())
	capacity, _ := h.pool.Capacity()
	assert.Equal(t, 8, capacity)
}

func TestAnInstanceIsDrainedWhenAnotherTakesItsName(t *testing.T) {
	l := newLeader(t)
	l.register("node", "i-1")
	l.addPod("web", "node", blocks[0].Addr())
	l.settle()
	l.register("node", "i-2")
	l.refresh("node", l.now)
	assert.Equal(t, blocks[1:], l.returns(departedKey("i-1")))
}

func TestANodeThatRegistersAgainKeepsItsWarmAddresses(t *testing.T) {
	l := newLeader(t)
	l.register("node", "i-1")
	l.settle()
	l.nodes.Set("", "node", nil)
	l.refresh("node", l.now)
	require.Len(t, l.departures(), 1)
	l.register("node", "i-1")
	assert.Equal(t, ippool.Counts{Warm: 3}, l.refresh("node", l.now).pool.Counts())
	assert.Empty(t, l.departures())
}

func TestANewLeaderDrainsOnlyRecentDeparturesThatHaveNotComeBack(t *testing.T) {
	l := newLeader(t)
	l.register("back", "i-2")
	recent, old := " "+l.now.UTC().Format(time.RFC3339), " "+l.now.Add(-departureLife).Format(time.RFC3339)
	l.resumeDepartures(map[string]string{"i-1": "gone" + recent, "i-2": "renamed" + recent, "i-3": "long-gone" + old, "i-4": "nonsense"}, l.now)
	assert.Equal(t, map[string]string{"i-1": "gone" + recent}, l.departures())
	l.settle()
	assert.Equal(t, blocks, l.returns(departedKey("i-1")))
}

func TestALeaderThatWasFrozenTrustsNoFreeAddress(t *testing.T) {
	l := newLeader(t)
	l.register("node", "i-1")
	l.register("deleted", "i-2")
	l.settle()
	l.nodes.Set("", "deleted", nil)
	l.refresh("deleted", l.now)

	l.now = l.now.Add(longestPause + time.Second)
	l.addPod("web", "node", netip.Addr{})
	assert.Empty(t, l.allot(l.refresh("node", l.now)))
	assert.Empty(t, l.returns(departedKey("i-2")))

	l.settle()
	assert.Len(t, l.allot(l.refresh("node", l.now)), 1)
}
