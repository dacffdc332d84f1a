package firewall

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubtract(t *testing.T) {
	for name, test := range map[string]struct {
		prefix      string
		holes, want []string
	}{
		"no hole":                    {"::/0", nil, []string{"::/0"}},
		"a hole in the middle":       {"10.0.0.0/24", []string{"10.0.0.8/30"}, []string{"10.0.0.0/29", "10.0.0.12-10.0.0.255"}},
		"holes at both ends of all":  {"0.0.0.0/0", []string{"255.255.255.255/32", "0.0.0.0/32"}, []string{"0.0.0.1-255.255.255.254"}},
		"nested and adjoining holes": {"10.0.0.0/24", []string{"10.0.0.0/26", "10.0.0.4/30", "10.0.0.64/26"}, []string{"10.0.0.128/25"}},
		"a hole around the prefix":   {"10.0.0.0/24", []string{"10.0.0.0/8"}, nil},
		"holes elsewhere":            {"10.0.0.1/32", []string{"::/0", "11.0.0.0/8"}, []string{"10.0.0.1"}},
	} {
		t.Run(name, func(t *testing.T) {
			var holes []netip.Prefix
			for _, hole := range test.holes {
				holes = append(holes, netip.MustParsePrefix(hole))
			}
			var got []string
			for _, left := range Subtract(netip.MustParsePrefix(test.prefix), holes) {
				got = append(got, left.String())
			}
			assert.Equal(t, test.want, got)
		})
	}
}

func TestUnionCoversTheSameWithoutOverlaps(t *testing.T) {
	const size = 12
	random := rand.New(rand.NewPCG(1, 2))
	address := func(n int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(n)}) }
	for range 300 {
		var grants []Grant
		for range random.IntN(8) {
			first, port := random.IntN(size), uint16(random.IntN(size))
			grants = append(grants, Grant{Range{address(first), address(first + random.IntN(4))}, Ports{6, port, port + uint16(random.IntN(4))}})
		}
		union, err := Union(grants)
		require.NoError(t, err)
		for n := range size * size {
			covers := func(g Grant) bool {
				return g.Addresses.contains(address(n/size)) && g.Ports.First <= uint16(n%size) && uint16(n%size) <= g.Ports.Last
			}
			ranges := slices.DeleteFunc(slices.Clone(union), func(g Grant) bool { return g.exact() || !covers(g) })
			overlap := len(ranges) > 2 || len(ranges) == 2 && ranges[0].Addresses.single() == ranges[1].Addresses.single()
			if overlap || slices.ContainsFunc(grants, covers) != slices.ContainsFunc(union, covers) {
				t.Fatalf("%v became %v, which is wrong at %s port %d", grants, union, address(n/size), n%size)
			}
		}
	}
}

func TestPodsDoNotMultiplyByThePortsOfBlocks(t *testing.T) {
	const pods, ports = 10_000, 30
	var grants []Grant
	for n := range pods {
		address := netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)})
		grants = append(grants, Grant{Range{address, address}, AllPorts(6)})
	}
	for n := range uint16(ports) {
		grants = append(grants, Grant{rangeOf(netip.MustParsePrefix("0.0.0.0/0")), Ports{6, 100 + 2*n, 100 + 2*n}})
	}
	union, err := Union(grants)
	require.NoError(t, err)
	assert.Len(t, union, pods+ports)
}

func TestUnionRefusesRangesThatMultiply(t *testing.T) {
	var grants []Grant
	for n := range uint16(1000) {
		grants = append(grants, Grant{rangeOf(netip.MustParsePrefix("10.0.0.0/8")), Ports{6, 1 + n, 60_000 - n}})
	}
	_, err := Union(grants)
	assert.ErrorIs(t, err, ErrTooManyGrants)
}
