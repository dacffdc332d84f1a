package firewall

import (
	"reflect"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"k8s.io/apimachinery/pkg/util/sets"
)

// elementsPerMessage keeps a list of the largest elements within netlink's 16-bit lengths.
const elementsPerMessage = 256

var table = &nftables.Table{Name: TableName, Family: nftables.TableFamilyINet}

func chainNamed(name string) *nftables.Chain { return &nftables.Chain{Table: table, Name: name} }

func counterNamed(name string) *nftables.CounterObj {
	return &nftables.CounterObj{Table: table, Name: name}
}

// queueRemoval adds the table first, since deleting one that is not there would fail the batch.
func queueRemoval(conn *nftables.Conn) {
	conn.AddTable(table)
	conn.DelTable(table)
}

// queueChanges queues what turns one layout into the other, and returns the chains whose rules it writes.
// Whatever is referred to is made before, and deleted after, that which refers to it.
func queueChanges(conn *nftables.Conn, from, to *layout) (written []string, err error) {
	for name := range to.counters.Difference(from.counters) {
		conn.AddObj(counterNamed(name))
	}
	for name, c := range to.chains {
		old := from.chains[name]
		switch {
		case old == nil:
			conn.AddChain(c.declaration(name))
		case old == c || reflect.DeepEqual(old.rules, c.rules):
			continue
		default:
			conn.FlushChain(chainNamed(name))
		}
		written = append(written, name)
	}
	for name, s := range to.sets {
		if err := queueSet(conn, name, from.sets[name], s); err != nil {
			return nil, err
		}
	}
	for _, name := range written {
		for _, expressions := range to.chains[name].rules {
			conn.AddRule(&nftables.Rule{Table: table, Chain: chainNamed(name), Exprs: expressions})
		}
	}

	obsolete := sets.KeySet(from.chains).Difference(sets.KeySet(to.chains))
	for name := range obsolete {
		conn.FlushChain(chainNamed(name))
	}
	for name := range obsolete {
		conn.DelChain(chainNamed(name))
	}
	for name, s := range from.sets {
		if to.sets[name] == nil {
			conn.DelSet(s.declaration(name))
		}
	}
	for name := range from.counters.Difference(to.counters) {
		conn.DeleteObject(counterNamed(name))
	}
	return written, nil
}

func queueSet(conn *nftables.Conn, name string, from, to *set) error {
	if from == to {
		return nil
	}
	declared := to.declaration(name)
	if from == nil {
		from = &set{}
		if err := conn.AddSet(declared, nil); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(encode(from.elements.Difference(to.elements), false), elementsPerMessage) {
		if err := conn.SetDeleteElements(declared, chunk); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(encode(to.elements.Difference(from.elements), to.verdicts), elementsPerMessage) {
		if err := conn.SetAddElements(declared, chunk); err != nil {
			return err
		}
	}
	return nil
}

func encode(elements sets.Set[element], withVerdicts bool) []nftables.SetElement {
	encoded := make([]nftables.SetElement, 0, len(elements))
	for e := range elements {
		item := nftables.SetElement{Key: []byte(e.key), KeyEnd: []byte(e.keyEnd)}
		if withVerdicts {
			item.VerdictData, item.Comment = &expr.Verdict{Kind: expr.VerdictGoto, Chain: e.chain}, e.owner
		}
		encoded = append(encoded, item)
	}
	return encoded
}

func (c *chain) declaration(name string) *nftables.Chain {
	declared := chainNamed(name)
	if c.hook != nil {
		declared.Type, declared.Hooknum, declared.Priority = nftables.ChainTypeFilter, c.hook, new(c.priority)
		declared.Policy = new(nftables.ChainPolicyAccept)
	}
	return declared
}

func (s *set) declaration(name string) *nftables.Set {
	// The kernel finds sets by name. Without an ID the library would draw one from an unguarded global.
	declared := &nftables.Set{Table: table, Name: name, ID: 1, KeyType: s.shape.keyType(), Interval: s.shape.ranged, Concatenation: s.shape.ranged}
	if s.verdicts {
		declared.IsMap, declared.DataType = true, nftables.TypeVerdict
	}
	return declared
}
