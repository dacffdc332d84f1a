//go:build e2e && linux

package packets

import (
	"encoding/binary"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/podfitter/podfitter/internal/firewall"
)

var table = &nftables.Table{Family: nftables.TableFamilyINet, Name: firewall.TableName}

// nft changes or reads the node's tables, as another program would.
func (s *site) nft(action func(*nftables.Conn)) {
	s.tb.Helper()
	conn, err := nftables.New(nftables.WithNetNSFd(int(s.node.netns.file.Fd())))
	require.NoError(s.tb, err)
	action(conn)
	require.NoError(s.tb, conn.Flush())
}

// inventory counts what the enforcer's table holds.
type inventory struct{ chains, sets, elements, counters int }

func (s *site) inventory() (found inventory) {
	s.nft(func(conn *nftables.Conn) {
		chains, _ := conn.ListChainsOfTableFamily(table.Family)
		for _, chain := range chains {
			if chain.Table.Name == table.Name {
				found.chains++
			}
		}
		sets, _ := conn.GetSets(table)
		for _, set := range sets {
			elements, _ := conn.GetSetElements(set)
			found.elements += len(elements)
		}
		counters, _ := conn.GetObjects(table)
		found.sets, found.counters = len(sets), len(counters)
	})
	return found
}

// service does what kube-proxy does for a Service with one endpoint. ports maps the Service's to the backend's.
func (s *site) service(backend *host, ports map[uint16]uint16) *host {
	s.tb.Helper()
	service := &host{name: "service", addresses: s.nextAddresses(services)}
	s.nft(func(conn *nftables.Conn) {
		for i, family := range []struct{ number, destinationOffset uint32 }{{unix.NFPROTO_IPV4, 16}, {unix.NFPROTO_IPV6, 24}} {
			nat := conn.AddTable(&nftables.Table{Family: nftables.TableFamily(family.number), Name: "proxy"})
			chain := conn.AddChain(&nftables.Chain{Table: nat, Name: "services", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookPrerouting, Priority: nftables.ChainPriorityNATDest})
			address := service.addresses[i].AsSlice()
			for port, targetPort := range ports {
				conn.AddRule(&nftables.Rule{Table: nat, Chain: chain, Exprs: []expr.Any{
					&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: family.destinationOffset, Len: uint32(len(address))},
					&expr.Cmp{Register: 1, Data: address},
					&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2},
					&expr.Cmp{Register: 1, Data: binary.BigEndian.AppendUint16(nil, port)},
					&expr.Immediate{Register: 1, Data: backend.addresses[i].AsSlice()},
					&expr.Immediate{Register: 2, Data: binary.BigEndian.AppendUint16(nil, targetPort)},
					&expr.NAT{Type: expr.NATTypeDestNAT, Family: family.number, RegAddrMin: 1, RegProtoMin: 2},
				}})
			}
		}
	})
	return service
}
