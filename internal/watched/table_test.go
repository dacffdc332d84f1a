package watched

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/test/fixture"
)

type row struct{ tags []int }

func TestTableEqualsAPlainMap(t *testing.T) {
	random := fixture.NewRandom(1)
	table := NewTable(func(r *row) []int { return r.tags })
	plain := map[objectName]*row{}
	var heard [2]*row
	table.OnChange(func(before, after *row) { heard = [2]*row{before, after} })

	for range 3000 {
		name := objectName{fixture.Pick(random, "a", "b"), fmt.Sprint(random.IntN(3))}
		before, membership := plain[name], table.Membership(name.namespace)
		var after *row
		if delete(plain, name); random.OneIn(2) {
			after = &row{random.Perm(4)[:random.IntN(3)]}
			plain[name] = after
		}
		heard = [2]*row{}
		table.Set(name.namespace, name.name, after)

		require.Same(t, before, heard[0])
		require.Same(t, after, heard[1])
		require.Same(t, after, table.Get(name.namespace, name.name))
		require.Equal(t, (before == nil) != (after == nil), table.Membership(name.namespace) != membership)
		var all []*row
		tagged := map[int][]*row{}
		for other, r := range plain {
			if other.namespace == name.namespace {
				all = append(all, r)
				for _, tag := range r.tags {
					tagged[tag] = append(tagged[tag], r)
				}
			}
		}
		require.ElementsMatch(t, all, table.List(name.namespace))
		require.Equal(t, len(all) == 0, table.Membership(name.namespace) == 0)
		for tag := range 4 {
			require.ElementsMatch(t, tagged[tag], table.Find(nil, name.namespace, tag))
		}
	}
}
