package firewall

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/google/nftables"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/sets"
)

// compare fails with the first difference between the kernel's table and the layout.
// It need not look for missing sets and counters: they cannot go while a rule refers to them.
func (s *socket) compare(want *layout, fingerprints map[string]fingerprint) error {
	found, err := s.findTable()
	switch {
	case err != nil:
		return err
	case found == nil:
		return errors.New("the table was deleted")
	case found.Flags != 0:
		return errors.New("the table's flags were changed")
	}
	if err := s.compareChains(want, fingerprints); err != nil {
		return err
	}
	for name, wanted := range want.sets {
		elements, err := s.readElements(name)
		if err != nil {
			return fmt.Errorf("reading set %s: %w", name, err)
		}
		if !elements.Equal(wanted.elements) {
			return fmt.Errorf("set %s was changed", name)
		}
	}
	return nil
}

func (s *socket) findTable() (*nftables.Table, error) {
	tables, err := s.ListTablesOfFamily(table.Family)
	if i := slices.IndexFunc(tables, func(t *nftables.Table) bool { return t.Name == TableName }); i >= 0 {
		return tables[i], nil
	}
	return nil, err
}

func (s *socket) compareChains(want *layout, fingerprints map[string]fingerprint) error {
	chains, err := s.ListChainsOfTableFamily(table.Family)
	if err != nil {
		return err
	}
	chains = slices.DeleteFunc(chains, func(c *nftables.Chain) bool { return c.Table.Name != TableName })
	if len(chains) != len(want.chains) {
		return errors.New("a chain was added or deleted")
	}
	for _, found := range chains {
		wanted := want.chains[found.Name]
		if found.Table = table; wanted == nil || !reflect.DeepEqual(found, wanted.declaration(found.Name)) {
			return fmt.Errorf("chain %s was changed", found.Name)
		}
		now, err := s.fingerprint(found.Name)
		if err != nil {
			return err
		}
		if now != fingerprints[found.Name] || now.rules != len(wanted.rules) {
			return fmt.Errorf("the rules of chain %s were changed", found.Name)
		}
	}
	return nil
}

func (s *socket) readElements(name string) (sets.Set[element], error) {
	found, err := s.GetSetElements(&nftables.Set{Table: table, Name: name})
	elements := make(sets.Set[element], len(found))
	for _, e := range found {
		chain := strings.TrimSuffix(string(attribute(e.Val, unix.NFTA_VERDICT_CHAIN)), "\x00")
		elements.Insert(element{key: string(e.Key), keyEnd: string(e.KeyEnd), chain: chain, owner: e.Comment})
	}
	return elements, err
}

// readOwners reads what an earlier process recorded.
func (s *socket) readOwners() (map[netip.Addr]string, error) {
	owners := map[netip.Addr]string{}
	if found, err := s.findTable(); err != nil {
		return nil, err
	} else if found == nil {
		return owners, nil
	}
	declared, err := s.GetSets(table)
	if err != nil {
		return nil, err
	}
	for _, set := range declared {
		if set.Name != mapName(Egress, ipv4) && set.Name != mapName(Egress, ipv6) {
			continue
		}
		elements, err := s.readElements(set.Name)
		if err != nil {
			return nil, err
		}
		for e := range elements {
			if address, ok := netip.AddrFromSlice([]byte(e.key)); ok {
				owners[address] = e.owner
			}
		}
	}
	return owners, nil
}
