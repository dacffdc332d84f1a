//go:build e2e && linux

package packets

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// BenchmarkNewPodEnforced runs from just before a pod's address is reported until its policy decides
// a packet. That is seen in strict mode, as the first answer to a probe sent every millisecond.
// The policy admits a crowd of other pods too.
func BenchmarkNewPodEnforced(b *testing.B) {
	s := newSite(b, routed, "--mode=strict")
	web, friend := s.plug("web", s.nextAddresses(localPods)), s.remotePod("friend")
	for n := range fixture.Scaled(1000) {
		s.absentPod(n, "app=friend")
	}
	s.policy("web", webFromFriend)
	// The API server delays the first objects of a new CRD by two seconds.
	expect(b, allowed(friend, s.report(s.plug("first", s.nextAddresses(localPods)), "app=web"), 80))
	var took fixture.Latencies
	for b.Loop() {
		web.pod = s.podOf(web, "app=web")
		status := web.pod.Status.DeepCopy()
		s.create(web.pod)
		web.pod.Status = *status
		expect(b, denied(friend, web, 80, udp))
		conn, err := friend.dial(udp, freshPort(), netip.AddrPortFrom(web.addresses[0], 80), answerWait)
		require.NoError(b, err)

		started := time.Now()
		require.NoError(b, cluster.Client.Status().Update(b.Context(), web.pod))
		for echo(conn, time.Millisecond) != nil {
			require.Less(b, time.Since(started), timeout)
		}
		took = append(took, time.Since(started))
		conn.Close()
		s.delete(web.pod)
	}
	took.Report(b)

	process, err := procfs.NewProc(s.enforcer.cmd.Process.Pid)
	require.NoError(b, err)
	status, err := process.NewStatus()
	require.NoError(b, err)
	b.ReportMetric(float64(status.RssAnon)/(1<<20), "enforcer-MiB")
	b.ReportMetric(float64(status.VmHWM)/(1<<20), "peak-MiB")
}

// BenchmarkConnections opens and resets TCP connections, one at a time, to two pods of a node:
// one that admits 10 peers and one that admits 10,000. They take turns, so that noise hits both.
func BenchmarkConnections(b *testing.B) {
	for name, ports := range map[string]string{"port": `{port: 80}`, "range": `{port: 80, endPort: 90}`} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b, routed)
			friend, sizes := s.remotePod("friend"), []int{10, 10_000}
			var targets []*host
			for _, peers := range sizes {
				target := s.pod(fmt.Sprint("peers-", peers))
				s.admit(target, friend, peers, ports)
				targets = append(targets, target)
			}
			controlplane.Eventually(b, func(t *assert.CollectT) { assert.Greater(t, s.inventory().elements, 10_010) })

			spent := make([]time.Duration, len(targets))
			require.NoError(b, friend.netns.do(func() error {
				for b.Loop() {
					for i, target := range targets {
						started := time.Now()
						conn, err := net.DialTCP(tcp, &net.TCPAddr{IP: friend.addresses[0].AsSlice()}, &net.TCPAddr{IP: target.addresses[0].AsSlice(), Port: 80})
						if err != nil {
							return err
						}
						_ = conn.SetLinger(0)
						conn.Close()
						spent[i] += time.Since(started)
					}
				}
				return nil
			}))
			for i, peers := range sizes {
				b.ReportMetric(float64(b.N)/spent[i].Seconds(), fmt.Sprintf("conn/s@%d", peers))
			}
		})
	}
}

func (s *site) admit(target, friend *host, peers int, ports string) {
	const perSlice = 200
	for first := 0; first < peers; first += perSlice {
		var entries []string
		for n := first; n < min(first+perSlice, peers); n++ {
			address := netip.AddrFrom4([4]byte{11, byte(n / 256), byte(n), byte(n * 7)})
			if n == peers-1 {
				address = friend.addresses[0]
			}
			entries = append(entries, fmt.Sprintf("{cidr: %s, ports: [%s]}", address, ports))
		}
		s.slice(fmt.Sprint(target.name, "-", first), target.name, "ingress: ["+strings.Join(entries, ", ")+"]", target)
	}
}
