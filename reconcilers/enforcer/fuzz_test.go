package enforcer

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/firewall"
	"github.com/podfitter/podfitter/internal/podnet"
)

// The resolver reads an ipBlock with the same podnet.ParsePrefix.
func FuzzAnEntryAllowsWhatItSaysOrNothing(f *testing.F) {
	f.Add("10.0.0.0/8", "10.1.0.0/16", "TCP", int32(80), int32(90), []byte{10, 2, 0, 1}, uint16(85))
	f.Add("::ffff:10.0.0.0/104", "010.0.0.1", "UDP", int32(53), int32(53), []byte{10, 0, 0, 1}, uint16(53))
	f.Add("::/0", "fd00::1", "SCTP", int32(1), int32(65616), netip.MustParseAddr("fd00::2").AsSlice(), uint16(80))
	f.Fuzz(func(t *testing.T, cidr, except, protocol string, first, last int32, peerBytes []byte, port uint16) {
		peer, ok := netip.AddrFromSlice(peerBytes)
		if !ok || protocol == "" {
			return
		}
		slice := ReadSlice(&endpoints.PolicyEndpoint{Spec: endpoints.PolicyEndpointSpec{Ingress: []endpoints.Peer{{
			CIDR: cidr, Except: []string{except}, Ports: []endpoints.Port{{Protocol: corev1.Protocol(protocol), Port: &first, EndPort: &last}},
		}}}})
		united := unite(slice.parent, []*Slice{slice}, false)
		side := firewall.Side{Isolated: true, Allowed: []*firewall.Allowance{united.allowed[firewall.Ingress]}}

		block, _ := podnet.ParsePrefix(cidr)
		hole, _ := podnet.ParsePrefix(except)
		said := block.Contains(peer) && !hole.Contains(peer) && first <= int32(port) && int32(port) <= last
		for name, number := range protocolNumbers {
			require.Equal(t, said && string(name) == protocol && len(united.ignored) == 0, side.Admits(peer, number, port))
		}
	})
}
