package firewall

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ForgetConnections ends the tracking of these addresses' connections, whose next packets then meet the rules anew.
// It spares those that an address's next owner may make, since that pod can have made them already.
func ForgetConnections(vacated sets.Set[netip.Addr], rules *Ruleset) error {
	for _, family := range []netlink.InetFamily{unix.AF_INET, unix.AF_INET6} {
		if !slices.ContainsFunc(vacated.UnsortedList(), func(address netip.Addr) bool { return address.Is4() == (family == unix.AF_INET) }) {
			continue
		}
		if _, err := netlink.ConntrackDeleteFilters(netlink.ConntrackTable, family, inherited{vacated, rules}); err != nil {
			return fmt.Errorf("deleting tracked connections: %w", err)
		}
	}
	return nil
}

type inherited struct {
	vacated sets.Set[netip.Addr]
	rules   *Ruleset
}

// MatchConntrackFlow goes by the two senders, whose addresses are those that NAT has not touched.
func (i inherited) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	c := connection{
		protocol: flow.Forward.Protocol, client: addressOf(flow.Forward.SrcIP),
		dialled: netip.AddrPortFrom(addressOf(flow.Forward.DstIP), flow.Forward.DstPort),
		server:  netip.AddrPortFrom(addressOf(flow.Reverse.SrcIP), flow.Reverse.SrcPort),
	}
	return slices.ContainsFunc([]netip.Addr{c.client, c.server.Addr()}, func(address netip.Addr) bool {
		return i.vacated.Has(address) && (i.rules.PodAt(address) == nil || !i.rules.admits(c))
	})
}

func addressOf(ip net.IP) netip.Addr {
	address, _ := netip.AddrFromSlice(ip)
	return address.Unmap()
}
