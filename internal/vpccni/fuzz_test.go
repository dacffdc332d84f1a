package vpccni_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
)

func FuzzAnySettingsKeepAPoolThatWorks(f *testing.F) {
	f.Add("true", "TRUE\r\n", "0", " 5", "2147483647", "-1")
	f.Add("yes", "1", "+7", "1e3", "0x10", "2147483647")
	f.Fuzz(func(t *testing.T, ipam, delegation, warm, minimum, prefixes, coolDown string) {
		data := map[string]string{
			"enable-windows-ipam": ipam, "enable-windows-prefix-delegation": delegation, "warm-ip-target": warm,
			"windows-minimum-ip-target": minimum, "warm-prefix-target": prefixes, "branch-eni-cooldown": coolDown,
		}
		settings, problems := vpccni.Parse(data)
		require.GreaterOrEqual(t, settings.CoolDown, ippool.MaxLag)
		require.True(t, settings.IPAM || !settings.PrefixDelegation)
		for _, targets := range []ippool.Targets{settings.Secondary, settings.Prefix} {
			require.Positive(t, max(targets.WarmAddresses, targets.WarmPrefixes))
			require.GreaterOrEqual(t, min(targets.WarmAddresses, targets.MinimumAddresses, targets.WarmPrefixes), 0)
		}
		for _, problem := range problems {
			require.Contains(t, data, problem.Key)
			require.Less(t, len(problem.String()), 1024, "it must fit an event")
		}
	})
}
