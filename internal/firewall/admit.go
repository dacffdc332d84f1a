package firewall

import (
	"net/netip"
	"slices"
)

// connection is one that the kernel tracks. Its client sent it to dialled, which DNAT may have turned into server.
type connection struct {
	protocol        uint8
	client          netip.Addr
	dialled, server netip.AddrPort
}

// admits reports whether the table would let the connection be made now.
func (r *Ruleset) admits(c connection) bool {
	if slices.Contains(r.Node, c.client) || slices.Contains(r.Node, c.server.Addr()) {
		return true
	}
	client, server := r.PodAt(c.client), r.PodAt(c.server.Addr())
	if server != nil && !server.Sides[Ingress].Admits(c.client, c.protocol, c.server.Port()) {
		return false
	}
	return client == nil || client.Sides[Egress].Admits(c.server.Addr(), c.protocol, c.server.Port()) ||
		slices.ContainsFunc(client.Sides[Egress].Allowed, func(a *Allowance) bool { return covers(a.BeforeNAT, c.dialled.Addr(), c.protocol, c.dialled.Port()) })
}

// PodAt returns the pod that has the address, or nil.
func (r *Ruleset) PodAt(address netip.Addr) *Pod {
	if i := slices.IndexFunc(r.Pods, func(pod Pod) bool { return slices.Contains(pod.Addresses, address) }); i >= 0 {
		return &r.Pods[i]
	}
	return nil
}

// Admits reports whether a connection with the peer, to that port, may be made.
func (s Side) Admits(peer netip.Addr, protocol uint8, port uint16) bool {
	return !s.Isolated || slices.ContainsFunc(s.Allowed, func(a *Allowance) bool { return covers(a.Grants, peer, protocol, port) })
}

func covers(grants []Grant, peer netip.Addr, protocol uint8, port uint16) bool {
	return slices.ContainsFunc(grants, func(g Grant) bool {
		return g.Addresses.contains(peer) && (g.Ports == Ports{} || g.Ports.Protocol == protocol && g.Ports.First <= port && port <= g.Ports.Last)
	})
}
