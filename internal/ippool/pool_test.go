package ippool_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/ippool"
)

const (
	roomy = "10.0.0.0/22"
	// soon is shorter than a cool-down.
	soon = 10 * time.Second
)

// m5Large has nine slots.
func m5Large(mode ippool.Mode, warm, minimum, prefixes int) ippool.Policy {
	return ippool.Policy{Mode: mode, Slots: 9, CoolDown: time.Minute, WarmAddresses: warm, MinimumAddresses: minimum, WarmPrefixes: prefixes}
}

func settled(t *testing.T, subnet string, policy ippool.Policy, pods int) (*world, *node) {
	w := newWorld(t, 1, 1, subnet, policy)
	w.addPods(w.nodes[0], pods)
	w.run(soon)
	return w, w.nodes[0]
}

func (n *node) capacity() int {
	pods, _ := n.pool.Capacity()
	return pods
}

func TestPoolSizes(t *testing.T) {
	for _, c := range []struct {
		policy                       ippool.Policy
		used, blocks, free, capacity int
	}{
		{m5Large(ippool.Secondary, 3, 3, 0), 2, 5, 3, 9},
		{m5Large(ippool.Secondary, 1, 6, 0), 2, 6, 4, 9},
		{m5Large(ippool.Secondary, 5, 3, 0), 7, 9, 2, 9},
		{m5Large(ippool.Prefix, 1, 3, 0), 16, 2, 16, 144},
		{m5Large(ippool.Prefix, 7, 20, 0), 26, 3, 22, 144},
		{m5Large(ippool.Prefix, 0, 0, 1), 17, 3, 31, 144},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			_, n := settled(t, roomy, c.policy, c.used)
			assert.Len(t, n.blocks, c.blocks)
			assert.Equal(t, ippool.Counts{Used: c.used, Warm: c.free}, n.pool.Counts())
			assert.Equal(t, c.capacity, n.capacity())
		})
	}
}

func TestCoolingAddressesAreReplacedThenReturned(t *testing.T) {
	for mode, pods := range map[ippool.Mode]int{ippool.Secondary: 1, ippool.Prefix: 15} {
		w, n := settled(t, roomy, m5Large(mode, 1, 0, 0), pods)
		before := len(n.blocks)
		w.endPod(n, 0)
		w.addPods(n, 1)
		w.run(time.Minute)
		assert.Len(t, n.blocks, before+1)
		assert.Equal(t, 1, n.pool.Counts().Cooling)
		w.run(tick)
		assert.Len(t, n.blocks, before)
	}
}

func TestTheFullestPrefixIsFilledFirst(t *testing.T) {
	w, n := settled(t, roomy, m5Large(ippool.Prefix, 1, 3, 0), 30)
	for range 10 {
		w.endPod(n, 0)
	}
	w.run(2 * time.Minute)
	w.addPods(n, 1)
	w.run(tick)
	assert.Equal(t, "10.0.0.30", n.pods[20].Address.String())
}

func TestAModeSwitchSharesTheSlots(t *testing.T) {
	w, n := settled(t, roomy, m5Large(ippool.Secondary, 3, 3, 0), 2)
	w.policy = m5Large(ippool.Prefix, 1, 3, 0)
	w.addPods(n, 3)
	w.run(soon)
	assert.Len(t, n.blocks, 3)
	assert.Equal(t, 7*16+2, n.capacity())

	w.policy = m5Large(ippool.Secondary, 3, 3, 0)
	w.run(soon)
	assert.Equal(t, 8+3, n.capacity())
}

func TestARestartChangesNothingUnlessAPodWaits(t *testing.T) {
	w, n := settled(t, roomy, m5Large(ippool.Secondary, 3, 3, 0), 2)
	changes := w.changes
	w.restart()
	w.run(soon)
	assert.Equal(t, ippool.Counts{Used: 2, Cooling: 3}, n.pool.Counts())
	w.run(time.Minute)
	assert.Equal(t, ippool.Counts{Used: 2, Warm: 3}, n.pool.Counts())
	assert.Equal(t, changes, w.changes)

	quarantined := n.blocks
	w.restart()
	w.addPods(n, 1)
	w.run(soon)
	require.True(t, n.pods[2].Address.IsValid())
	assert.NotContains(t, quarantined, netip.PrefixFrom(n.pods[2].Address, 32))
}

func TestAFullSubnetIsUsedUpAndLimitsCapacity(t *testing.T) {
	w, n := settled(t, "10.0.0.0/30", m5Large(ippool.Secondary, 6, 3, 0), 0)
	w.run(10 * time.Minute)
	assert.Len(t, n.blocks, 4)
	assert.Equal(t, 4, n.capacity())
	assert.Less(t, w.changes, 25, "attempts are not spaced out")

	w.subnet = netip.MustParsePrefix(roomy)
	w.run(2 * time.Minute)
	assert.Equal(t, 9, n.capacity())
}

func TestPodsThatTheSchedulerDoesNotCountLowerCapacity(t *testing.T) {
	w, n := settled(t, roomy, m5Large(ippool.Secondary, 3, 3, 0), 3)
	n.pods[0].Requests = false
	w.run(tick)
	assert.Equal(t, 8, n.capacity())
}

func TestAnAddressTakenAwayIsReported(t *testing.T) {
	w, n := settled(t, roomy, m5Large(ippool.Secondary, 1, 0, 0), 1)
	later := w.now.Add(time.Minute)
	assert.Equal(t, n.blocks[:1], n.pool.Observe(later, later, nil).Lost)
	assert.Equal(t, ippool.Counts{}, n.pool.Counts())
}

func TestInvariantsHoldUnderChurnFaultsAndRestarts(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			// The subnet is small, so it runs out, and addresses move between nodes.
			w := newWorld(t, seed, 3, "10.0.0.0/26", m5Large(ippool.Secondary, 3, 3, 0))
			random := w.random
			w.faultRate = 3 + random.IntN(8)
			for range 300 {
				switch n, step := w.nodes[random.IntN(3)], random.IntN(100); {
				case step < 40 && len(n.pods) < 9:
					w.addPods(n, 1)
				case step < 85 && len(n.pods) > 0:
					w.endPod(n, random.IntN(len(n.pods)))
				case step >= 97:
					w.restart()
				case step >= 90:
					mode := []ippool.Mode{ippool.Draining, ippool.Secondary, ippool.Secondary, ippool.Prefix, ippool.Prefix}[random.IntN(5)]
					w.policy = m5Large(mode, 1+random.IntN(5), random.IntN(20), random.IntN(2)*(int(mode)/16))
					w.policy.CoolDown = ippool.MaxLag + time.Duration(random.IntN(30))*time.Second
				}
				w.run(time.Duration(random.IntN(6)) * tick)
				for _, n := range w.nodes {
					require.False(t, n.pool.Drained() && len(n.blocks) > 0, "a pool that holds %v says that it is drained", n.blocks)
				}
			}

			w.faultRate, w.policy, w.subnet = 0, m5Large(ippool.Secondary, 1, 0, 0), netip.MustParsePrefix(roomy)
			w.run(5 * time.Minute)
			changes := w.changes
			w.run(2 * time.Minute)
			require.Equal(t, changes, w.changes, "settled pools still change")
			for _, n := range w.nodes {
				require.Equal(t, len(n.pods), n.pool.Counts().Used, "a pod has no address")
				for len(n.pods) > 0 {
					w.endPod(n, 0)
				}
			}

			w.policy.Mode = ippool.Draining
			w.run(2 * time.Minute)
			for _, n := range w.nodes {
				require.Empty(t, n.blocks, "leaked")
				require.True(t, n.pool.Drained())
			}
		})
	}
}
