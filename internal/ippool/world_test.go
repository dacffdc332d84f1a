package ippool_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfitter/podfitter/internal/ippool"
)

const tick = time.Second

// world is a subnet, its nodes and their pods, on a clock of its own. It fails the test when an invariant breaks.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    time.Time
	subnet netip.Prefix
	policy ippool.Policy
	nodes  []*node
	// One call in faultRate goes wrong, and descriptions lag, unless it is 0.
	faultRate int

	freed         map[netip.Addr]time.Time
	pods, changes int
}

type node struct {
	pool *ippool.Pool
	pods []ippool.Pod
	// blocks is the truth, and history is what it was at each recent tick.
	blocks  []netip.Prefix
	history [][]netip.Prefix
	// These deliver the answers that are on their way.
	changeAnswer, lookAnswer func()
}

func newWorld(t *testing.T, seed uint64, nodes int, subnet string, policy ippool.Policy) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0), subnet: netip.MustParsePrefix(subnet),
		policy: policy, freed: map[netip.Addr]time.Time{},
	}
	for range nodes {
		w.nodes = append(w.nodes, &node{pool: ippool.New(w.now)})
	}
	return w
}

func (w *world) fault() bool { return w.faultRate > 0 && w.random.IntN(w.faultRate) == 0 }

func (w *world) addPods(n *node, count int) {
	for range count {
		w.pods++
		n.pods = append(n.pods, ippool.Pod{UID: types.UID(fmt.Sprint(w.pods)), Requests: true})
	}
}

func (w *world) endPod(n *node, i int) {
	w.freed[n.pods[i].Address] = w.now
	n.pods = slices.Delete(n.pods, i, i+1)
}

func (w *world) restart() {
	for _, n := range w.nodes {
		n.pool, n.changeAnswer, n.lookAnswer = ippool.New(w.now), nil, nil
	}
}

func (w *world) run(d time.Duration) {
	for range d / tick {
		w.now = w.now.Add(tick)
		for _, n := range w.nodes {
			n.history = append(n.history[max(len(n.history)-20, 0):], slices.Clone(n.blocks))
			n.pool.Update(w.now, w.policy, slices.Clone(n.pods))
			w.serve(n)
			w.look(n)
			w.resize(n)
		}
	}
}

// requireRested fails if the block has an address that is in use, or was a moment ago.
func (w *world) requireRested(block netip.Prefix) {
	for _, n := range w.nodes {
		for _, pod := range n.pods {
			if block.Contains(pod.Address) {
				w.t.Fatalf("pod %s holds %s", pod.UID, pod.Address)
			}
		}
	}
	for address := block.Addr(); block.Contains(address); address = address.Next() {
		if w.now.Sub(w.freed[address]) < ippool.MaxLag {
			w.t.Fatalf("%s has not cooled down", address)
		}
	}
}

func (w *world) serve(n *node) {
	for i, pod := range n.pods {
		if pod.Address.IsValid() {
			continue
		}
		// A fault here is a patch that failed.
		if address, block, ok := n.pool.Take(pod.UID); ok && !w.fault() {
			require.Contains(w.t, n.blocks, block, "the interface does not have the address")
			w.requireRested(netip.PrefixFrom(address, 32))
			n.pods[i].Address = address
		}
	}
}

func (w *world) look(n *node) {
	if n.lookAnswer == nil && !n.pool.NextLook().After(w.now) {
		asked, shown := w.now, slices.Clone(n.blocks)
		if w.faultRate > 0 {
			shown = n.history[w.random.IntN(len(n.history))]
		}
		n.lookAnswer = func() { require.Empty(w.t, n.pool.Observe(asked, w.now, shown).Lost) }
	}
	w.deliver(&n.lookAnswer)
}

func (w *world) deliver(answer *func()) {
	if *answer != nil && !w.fault() {
		(*answer)()
		*answer = nil
	}
}

func (w *world) resize(n *node) {
	if n.changeAnswer == nil {
		change, due := n.pool.Begin(w.now)
		if !due {
			return
		}
		w.changes++
		var assigned []netip.Prefix
		var ok, exhausted bool
		if !w.fault() {
			assigned, ok, exhausted = w.perform(n, change)
		}
		n.changeAnswer = func() {
			if ok && !w.fault() {
				n.pool.Succeeded(w.now, change, assigned)
			} else {
				n.pool.Failed(w.now, change, exhausted)
			}
		}
	}
	w.deliver(&n.changeAnswer)
}

func (w *world) perform(n *node, change ippool.Change) (assigned []netip.Prefix, ok, exhausted bool) {
	for _, block := range change.Return {
		w.requireRested(block)
		require.Contains(w.t, n.blocks, block)
	}
	n.blocks = slices.DeleteFunc(n.blocks, func(block netip.Prefix) bool { return slices.Contains(change.Return, block) })
	if len(n.blocks)+change.Assign > w.policy.Slots {
		return nil, false, false
	}
	bits := map[ippool.Mode]int{ippool.Secondary: 32, ippool.Prefix: 28}[change.Mode]
	for address := w.subnet.Addr(); len(assigned) < change.Assign; address = address.Next() {
		if !w.subnet.Contains(address) {
			return nil, false, true
		}
		block := netip.PrefixFrom(address, bits)
		if block == block.Masked() && !slices.ContainsFunc(w.nodes, func(n *node) bool { return slices.ContainsFunc(n.blocks, block.Overlaps) }) {
			assigned = append(assigned, block)
		}
	}
	n.blocks = append(n.blocks, assigned...)
	return assigned, true, false
}
