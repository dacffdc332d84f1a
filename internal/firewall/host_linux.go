package firewall

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
)

// InspectHost returns the indexes of the bridges that the pods are on. It also fails if some of their traffic would not pass through the table.
func InspectHost(pods []Pod) (bridges []uint32, problem error) {
	links, err := netlink.LinkList()
	// A list that pods interrupted by coming and going is good enough until the next check.
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	for _, link := range links {
		if link.Attrs().Name == "kube-ipvs0" {
			problem = errors.New("traffic to Services bypasses the rules, since kube-proxy uses IPVS: run it in iptables or nftables mode, and delete the interface kube-ipvs0")
		}
		if link.Type() != "bridge" {
			continue
		}
		used, err := hasPods(link, pods)
		if used {
			bridges, err = append(bridges, uint32(link.Attrs().Index)), checkBridge(link)
		}
		problem = cmp.Or(problem, err)
	}
	slices.Sort(bridges)
	return bridges, problem
}

func hasPods(bridge netlink.Link, pods []Pod) (bool, error) {
	subnets, err := netlink.AddrList(bridge, netlink.FAMILY_ALL)
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return false, fmt.Errorf("listing the addresses of %s: %w", bridge.Attrs().Name, err)
	}
	onBridge := func(address netip.Addr) bool {
		return slices.ContainsFunc(subnets, func(subnet netlink.Addr) bool { return subnet.Contains(address.AsSlice()) })
	}
	return slices.ContainsFunc(pods, func(pod Pod) bool { return slices.ContainsFunc(pod.Addresses, onBridge) }), nil
}

// checkBridge asks for both families, since pods have link-local IPv6 addresses in any cluster.
func checkBridge(bridge netlink.Link) error {
	for _, setting := range []string{"bridge-nf-call-iptables", "bridge-nf-call-ip6tables"} {
		// Without the module there is no such file.
		value, _ := fs.ReadFile(os.DirFS("/proc/sys/net/bridge"), setting)
		if strings.TrimSpace(string(value)) != "1" {
			return fmt.Errorf("traffic between pods on the bridge %s bypasses the rules: load the module br_netfilter and set net.bridge.%s to 1", bridge.Attrs().Name, setting)
		}
	}
	return nil
}
