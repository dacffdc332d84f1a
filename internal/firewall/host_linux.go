package firewall

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/sets"
)

// CheckHost fails if some of the pods' traffic would not pass through the table.
func CheckHost(rules *Ruleset) error {
	links, err := netlink.LinkList()
	// A list that pods interrupted by coming and going is good enough until the next check.
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return fmt.Errorf("listing network interfaces: %w", err)
	}
	for _, link := range links {
		if link.Attrs().Name == "kube-ipvs0" {
			return errors.New("traffic to Services bypasses the rules, since kube-proxy uses IPVS: run it in iptables or nftables mode, and delete the interface kube-ipvs0")
		}
		if link.Type() == "bridge" {
			if err := checkBridge(link, rules.Pods); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkBridge(bridge netlink.Link, pods []Pod) error {
	subnets, err := netlink.AddrList(bridge, netlink.FAMILY_ALL)
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return fmt.Errorf("listing the addresses of %s: %w", bridge.Attrs().Name, err)
	}
	for _, subnet := range subnets {
		onBridge := func(address netip.Addr) bool { return subnet.Contains(address.AsSlice()) }
		if !slices.ContainsFunc(pods, func(pod Pod) bool { return slices.ContainsFunc(pod.Addresses, onBridge) }) {
			continue
		}
		setting := "bridge-nf-call-ip6tables"
		if subnet.IP.To4() != nil {
			setting = "bridge-nf-call-iptables"
		}
		// Without the module there is no such file.
		value, _ := os.ReadFile("/proc/sys/net/bridge/" + setting)
		if strings.TrimSpace(string(value)) != "1" {
			return fmt.Errorf("traffic between pods on the bridge %s bypasses the rules: load the module br_netfilter and set net.bridge.%s to 1", bridge.Attrs().Name, setting)
		}
	}
	return nil
}

// ForgetConnections ends the tracking of every connection of these addresses, whose next packets then meet the rules anew.
func ForgetConnections(addresses sets.Set[netip.Addr]) error {
	for _, family := range []netlink.InetFamily{unix.AF_INET, unix.AF_INET6} {
		if !slices.ContainsFunc(addresses.UnsortedList(), func(address netip.Addr) bool { return address.Is4() == (family == unix.AF_INET) }) {
			continue
		}
		if _, err := netlink.ConntrackDeleteFilters(netlink.ConntrackTable, family, involving(addresses)); err != nil {
			return fmt.Errorf("deleting tracked connections: %w", err)
		}
	}
	return nil
}

type involving sets.Set[netip.Addr]

// MatchConntrackFlow looks at the two senders, whose addresses are those that NAT has not touched.
func (addresses involving) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	return slices.ContainsFunc([]net.IP{flow.Forward.SrcIP, flow.Reverse.SrcIP}, func(ip net.IP) bool {
		address, _ := netip.AddrFromSlice(ip)
		_, found := addresses[address.Unmap()]
		return found
	})
}
