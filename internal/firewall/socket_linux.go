package firewall

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

const (
	// A batch is one datagram, and all its acknowledgements arrive at once. This is a limit, not an allocation.
	socketBuffer = 512 << 20
	// socketTimeout ends the wait for an acknowledgement that a failed batch never sends.
	socketTimeout = time.Minute
)

// socket stays open, since closing one makes the kernel wait for earlier commits to settle.
type socket struct {
	*nftables.Conn
	raw *netlink.Conn
}

func dial() (*socket, error) {
	s := &socket{}
	var err error
	s.Conn, err = nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(raw *netlink.Conn) error {
		s.raw = raw
		return errors.Join(raw.SetReadBuffer(socketBuffer), raw.SetWriteBuffer(socketBuffer))
	}))
	if err != nil {
		return nil, fmt.Errorf("opening a netfilter socket: %w", err)
	}
	return s, nil
}

// ask makes a request that the library lacks, and returns the attributes of each answer.
func (s *socket) ask(message int, flags netlink.HeaderFlags, attributes ...netlink.Attribute) ([][]byte, error) {
	header := []byte{byte(table.Family), unix.NFNETLINK_V0, 0, 0}
	body, err := netlink.MarshalAttributes(attributes)
	if err != nil {
		return nil, err
	}
	replies, err := s.raw.Execute(netlink.Message{
		Header: netlink.Header{Type: netlink.HeaderType(unix.NFNL_SUBSYS_NFTABLES<<8 | message), Flags: netlink.Request | flags},
		Data:   slices.Concat(header, body),
	})
	var answers [][]byte
	for _, reply := range replies {
		if len(reply.Data) > len(header) {
			answers = append(answers, reply.Data[len(header):])
		}
	}
	return answers, err
}

// generation changes with every commit to any table in the network namespace.
func (s *socket) generation() (uint32, error) {
	answers, err := s.ask(unix.NFT_MSG_GETGEN, 0)
	for _, answer := range answers {
		if id := attribute(answer, unix.NFTA_GEN_ID); len(id) == 4 {
			return binary.BigEndian.Uint32(id), nil
		}
	}
	return 0, cmp.Or(err, errors.New("the kernel reports no ruleset generation"))
}

// fingerprint stands for a chain's rules in the kernel's own encoding, which differs from
// what was sent, and between versions.
type fingerprint struct {
	rules  int
	digest [sha256.Size]byte
}

func (s *socket) fingerprint(chain string) (fingerprint, error) {
	rules, err := s.ask(unix.NFT_MSG_GETRULE, netlink.Dump,
		netlink.Attribute{Type: unix.NFTA_RULE_TABLE, Data: []byte(TableName + "\x00")},
		netlink.Attribute{Type: unix.NFTA_RULE_CHAIN, Data: []byte(chain + "\x00")})
	return fingerprint{len(rules), sha256.Sum256(slices.Concat(rules...))}, err
}

// attribute returns nil if there is none of that type.
func attribute(encoded []byte, kind uint16) []byte {
	decoder, err := netlink.NewAttributeDecoder(encoded)
	for err == nil && decoder.Next() {
		if decoder.Type() == kind {
			return decoder.Bytes()
		}
	}
	return nil
}
