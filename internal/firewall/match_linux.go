package firewall

import (
	"encoding/binary"
	"math"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// register is the first of the 4-byte registers, over which a concatenated key is spread.
const register = unix.NFT_REG32_00

// rule is a list of expressions, or a part of one.
type rule = []expr.Any

type family struct {
	suffix       string
	number       byte
	address      nftables.SetDatatype
	sourceOffset uint32
}

var (
	ipv4     = &family{"4", unix.NFPROTO_IPV4, nftables.TypeIPAddr, 12}
	ipv6     = &family{"6", unix.NFPROTO_IPV6, nftables.TypeIP6Addr, 8}
	families = []*family{ipv4, ipv6}
)

func familyOf(address netip.Addr) *family {
	if address.Is4() {
		return ipv4
	}
	return ipv6
}

// end is one of a packet's addresses.
type end uint8

const (
	source end = iota
	destination
)

func (d Direction) podEnd() end  { return [...]end{destination, source}[d] }
func (d Direction) peerEnd() end { return [...]end{source, destination}[d] }

func equals(value ...byte) expr.Any {
	return &expr.Cmp{Op: expr.CmpOpEq, Register: register, Data: value}
}

func between(first, last []byte) expr.Any {
	return &expr.Range{Op: expr.CmpOpEq, Register: register, FromData: first, ToData: last}
}

func verdict(kind expr.VerdictKind, chain string) rule {
	return rule{&expr.Verdict{Kind: kind, Chain: chain}}
}

var accept, drop = verdict(expr.VerdictAccept, ""), verdict(expr.VerdictDrop, "")

func countAndDrop(counter string) rule {
	return append(rule{&expr.Objref{Type: unix.NFT_OBJECT_COUNTER, Name: counter}}, drop...)
}

// only passes over packets of the other family.
func (f *family) only() rule {
	return rule{&expr.Meta{Key: expr.MetaKeyNFPROTO, Register: register}, equals(f.number)}
}

func (f *family) loadAddress(which end) rule {
	offset := f.sourceOffset + uint32(which)*f.address.Bytes
	return append(f.only(), &expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: f.address.Bytes})
}

func inRange(which end, addresses Range) rule {
	return append(familyOf(addresses.First).loadAddress(which), between(addresses.First.AsSlice(), addresses.Last.AsSlice()))
}

// maskedIsNot matches unless the register's bits under the mask are those of the value.
func maskedIsNot(mask, value []byte) rule {
	return rule{
		&expr.Bitwise{SourceRegister: register, DestRegister: register, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: register, Data: value},
	}
}

// established matches replies, and the rest of a connection that was allowed. A SYN is never that:
// it may come from an address's next owner, for a connection that the last one left open.
func established() []rule {
	const flagsOffset, syn, ack = 13, 0x02, 0x10
	states := binary.NativeEndian.AppendUint32(nil, expr.CtStateBitESTABLISHED|expr.CtStateBitRELATED)
	tracked := join(rule{&expr.Ct{Key: expr.CtKeySTATE, Register: register}}, maskedIsNot(states, make([]byte, len(states))),
		rule{&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}})
	loadFlags := &expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Offset: flagsOffset, Len: 1}
	return []rule{
		join(tracked, rule{equals(unix.IPPROTO_TCP), loadFlags}, maskedIsNot([]byte{syn | ack}, []byte{syn})),
		join(tracked, rule{&expr.Cmp{Op: expr.CmpOpNeq, Register: register, Data: []byte{unix.IPPROTO_TCP}}}),
	}
}

// neighbourDiscovery matches what IPv6 has in place of ARP. Connection tracking ignores it.
func neighbourDiscovery() rule {
	const routerSolicitation, redirect = 133, 137
	return append(ipv6.only(),
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}, equals(unix.IPPROTO_ICMPV6),
		&expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Len: 1},
		between([]byte{routerSolicitation}, []byte{redirect}))
}

const loopbackIndex = 1

func fromInterface(index uint32) rule {
	return rule{&expr.Meta{Key: expr.MetaKeyIIF, Register: register}, equals(binary.NativeEndian.AppendUint32(nil, index)...)}
}

// linkLocalUnicast spares multicast, which carries the reports that neighbour discovery depends on.
func linkLocalUnicast() []rule {
	linkLocal := rangeOf(netip.MustParsePrefix("fe80::/10"))
	unicast := Subtract(netip.MustParsePrefix("::/0"), []netip.Prefix{netip.MustParsePrefix("ff00::/8")})[0]
	return []rule{inRange(destination, linkLocal), join(inRange(source, linkLocal), inRange(destination, unicast))}
}

// shape is the layout of a set's keys.
type shape struct {
	family *family
	// ranged keys always hold a protocol: concatenated intervals need two fields, and unlike
	// plain intervals they are added and deleted one element at a time.
	ranged, withPort bool
	hosts            bool
}

func shapeOf(grant Grant) shape {
	return shape{familyOf(grant.Addresses.First), !grant.exact(), grant.Ports.Protocol != 0, grant.Addresses.single()}
}

func (s shape) withProtocol() bool { return s.ranged || s.withPort }

func (s shape) suffix() string {
	name := "ranges"
	if s.hosts {
		name = "hosts"
	}
	if s.hosts && s.ranged {
		name += "-spans"
	} else if s.withPort {
		name += "-ports"
	}
	return "-" + name + s.family.suffix
}

func (s shape) keyType() nftables.SetDatatype {
	switch {
	case s.withPort:
		return nftables.MustConcatSetType(s.family.address, nftables.TypeInetProto, nftables.TypeInetService)
	case s.ranged:
		return nftables.MustConcatSetType(s.family.address, nftables.TypeInetProto)
	default:
		return s.family.address
	}
}

// key pads each field to a whole register.
func (s shape) key(address netip.Addr, protocol uint8, port uint16) string {
	key := address.AsSlice()
	if s.withProtocol() {
		key = append(key, protocol, 0, 0, 0)
	}
	if s.withPort {
		key = append(binary.BigEndian.AppendUint16(key, port), 0, 0)
	}
	return string(key)
}

func (s shape) element(grant Grant) element {
	e := element{key: s.key(grant.Addresses.First, grant.Ports.Protocol, grant.Ports.First)}
	if s.ranged {
		lastProtocol := grant.Ports.Protocol
		if !s.withPort {
			lastProtocol = math.MaxUint8
		}
		e.keyEnd = s.key(grant.Addresses.Last, lastProtocol, grant.Ports.Last)
	}
	return e
}

// inSet matches a packet by one of its addresses and by its destination port.
func (s shape) inSet(which end, name string) rule {
	const destinationPortOffset = 2
	match := s.family.loadAddress(which)
	next := register + s.family.address.Bytes/4
	if s.withProtocol() {
		match = append(match, &expr.Meta{Key: expr.MetaKeyL4PROTO, Register: next})
	}
	if s.withPort {
		match = append(match, &expr.Payload{DestRegister: next + 1, Base: expr.PayloadBaseTransportHeader, Offset: destinationPortOffset, Len: 2})
	}
	return append(match, &expr.Lookup{SourceRegister: register, SetName: name})
}

// sentTo matches by the destination that a packet had before any DNAT.
func sentTo(address netip.Addr, ports Ports) rule {
	match := append(familyOf(address).only(), &expr.Ct{Key: expr.CtKeyDST, Register: register}, equals(address.AsSlice()...))
	if ports.Protocol == 0 {
		return match
	}
	return append(match,
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}, equals(ports.Protocol),
		&expr.Ct{Key: expr.CtKeyPROTODST, Register: register},
		between(binary.BigEndian.AppendUint16(nil, ports.First), binary.BigEndian.AppendUint16(nil, ports.Last)))
}

func (f *family) byVerdictMap(which end, name string) rule {
	return append(f.loadAddress(which), &expr.Lookup{SourceRegister: register, SetName: name, IsDestRegSet: true})
}

func join(parts ...rule) rule { return slices.Concat(parts...) }
