package elastic

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

var errRefusedAddress = errors.New("the host has a link-local, multicast or metadata address, which podfitter does not call")

var (
	// These clouds serve instance credentials outside the link-local ranges.
	metadataAddresses = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd00:ec2::23"),
		netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200"),
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// checkAddress is a net.Dialer's Control. It sees each address that a name resolved
// to, just before connecting, so no DNS answer can slip past it.
func checkAddress(_, hostPort string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return errRefusedAddress
	}
	address := target.Addr().WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.IsLinkLocalUnicast() || address.IsMulticast() || address.IsUnspecified() || slices.Contains(metadataAddresses, address) {
		return errRefusedAddress
	}
	return nil
}
