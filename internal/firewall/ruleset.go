// Package firewall keeps one nftables table equal to a Ruleset. Only Linux has a [Table] that works.
package firewall

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
)

// TableName is the table's name in the inet family.
const TableName = "podfitter"

// Direction is as seen from a pod.
type Direction uint8

// The two directions index arrays.
const (
	Ingress Direction = iota
	Egress
)

// Directions lists both.
var Directions = [...]Direction{Ingress, Egress}

func (d Direction) String() string { return [...]string{"ingress", "egress"}[d] }

// Ruleset is all that one node enforces.
type Ruleset struct {
	// Node holds the addresses at which every pod may reach its node.
	Node []netip.Addr
	// Held are ranges in which an address that none of Pods has is denied everything.
	Held []netip.Prefix
	// Bridges are the indexes of those that pods are on. No link-local traffic crosses them: its addresses tell of no pod.
	Bridges []uint32
	// Pods share no address.
	Pods []Pod
}

// Pod is a local pod.
type Pod struct {
	UID       string
	Addresses []netip.Addr
	Sides     [len(Directions)]Side
}

// Side is what applies to a pod in one direction.
type Side struct {
	// Isolated denies all that is not Allowed.
	Isolated bool
	Allowed  []*Allowance
}

// Drops counts denied packets, by the name of their counter.
type Drops map[string]uint64

// Of returns a pod's count. That of addresses in held ranges has an empty UID.
func (d Drops) Of(uid string, direction Direction) uint64 { return d[podObjectName(uid, direction)] }

func podObjectName(uid string, direction Direction) string {
	if uid == "" {
		return "held-" + direction.String()
	}
	return objectName("pod", uid, direction)
}

// objectName hashes, so that names have a fixed length and hold nobody's text.
func objectName(kind, identity string, direction Direction) string {
	return fmt.Sprintf("%s-%.12x-%s", kind, sha256.Sum256([]byte(identity)), direction)
}
