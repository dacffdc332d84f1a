//go:build e2e && linux

package packets

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// netns is a network namespace. It has no name, so it ends with this process.
type netns struct{ file *os.File }

// onOwnThread never unlocks the thread, which ends with the action instead of returning to Go's pool.
func onOwnThread(action func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- action()
	}()
	return <-result
}

func newNetns(tb testing.TB) *netns {
	tb.Helper()
	n := &netns{}
	require.NoError(tb, onOwnThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		if n.file, err = os.Open("/proc/thread-self/ns/net"); err != nil {
			return err
		}
		return errors.Join(setUp("lo"), sysctl("ipv6/conf/all/accept_dad", "0"), sysctl("ipv6/conf/default/accept_dad", "0"))
	}))
	tb.Cleanup(func() { n.file.Close() })
	return n
}

// do runs the action in the namespace. Sockets that it opens stay there.
func (n *netns) do(action func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(int(n.file.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return action()
	})
}

// The functions below act on the calling thread's namespace, so they belong within do.

func sysctl(name, value string) error { return os.WriteFile("/proc/sys/net/"+name, []byte(value), 0) }

func link(name string) netlink.Link {
	found, err := netlink.LinkByName(name)
	if err != nil {
		panic(err)
	}
	return found
}

func setUp(name string) error { return netlink.LinkSetUp(link(name)) }

// connect adds a veth whose other end is eth0 in the peer.
func connect(name string, peer *netns) error {
	veth := netlink.NewVeth(netlink.NewLinkAttrs())
	veth.Name, veth.PeerName, veth.PeerNamespace = name, "eth0", netlink.NsFd(peer.file.Fd())
	if err := netlink.LinkAdd(veth); err != nil {
		return err
	}
	return errors.Join(setUp(name), peer.do(func() error { return setUp("eth0") }))
}

func network(address netip.Addr, hostBits int) *net.IPNet {
	return &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(address.BitLen()-hostBits, address.BitLen())}
}

func addAddresses(device string, addresses pair, hostBits int) (err error) {
	for _, address := range addresses {
		err = errors.Join(err, netlink.AddrAdd(link(device), &netlink.Addr{IPNet: network(address, hostBits), Flags: unix.IFA_F_NODAD}))
	}
	return err
}

func routeOnLink(device string, addresses pair) (err error) {
	for _, address := range addresses {
		err = errors.Join(err, netlink.RouteReplace(&netlink.Route{LinkIndex: link(device).Attrs().Index, Dst: network(address, 0), Scope: netlink.SCOPE_LINK}))
	}
	return err
}

func routeByDefault(device string, gateways pair) (err error) {
	for _, gateway := range gateways {
		err = errors.Join(err, netlink.RouteAdd(&netlink.Route{LinkIndex: link(device).Attrs().Index, Gw: gateway.AsSlice()}))
	}
	return err
}

func forgetNeighbours() error {
	neighbours, err := netlink.NeighList(0, netlink.FAMILY_V6)
	for _, neighbour := range neighbours {
		if neighbour.State != netlink.NUD_NOARP {
			err = errors.Join(err, netlink.NeighDel(&neighbour))
		}
	}
	return err
}
