package vpccni_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
)

func TestParse(t *testing.T) {
	const prefixMode = "enable-windows-ipam=true|enable-windows-prefix-delegation=true|"
	targets := func(warm, minimum, prefixes int) ippool.Targets {
		return ippool.Targets{WarmAddresses: warm, MinimumAddresses: minimum, WarmPrefixes: prefixes}
	}
	for name, c := range map[string]struct {
		data           string
		ipam, prefixes bool
		inForce        ippool.Targets
		seconds        float64
		problems       []string
	}{
		"nothing gives the defaults":   {"", false, false, targets(3, 3, 0), 60, nil},
		"unknown keys are ignored":     {"enable-network-policy-controller=x", false, false, targets(3, 3, 0), 60, nil},
		"each target defaults alone":   {"warm-ip-target=5", false, false, targets(5, 3, 0), 60, nil},
		"a secondary minimum may be 0": {"minimum-ip-target=0", false, false, targets(3, 0, 0), 60, nil},
		"aliases count":                {"windows-warm-ip-target=4|windows-minimum-ip-target=7", false, false, targets(4, 7, 0), 60, nil},
		"prefix mode has its defaults": {prefixMode, true, true, targets(1, 3, 0), 60, nil},
		"warm prefixes alone":          {prefixMode + "windows-warm-prefix-target=2", true, true, targets(0, 0, 2), 60, nil},
		"warm prefixes beside zeros":   {prefixMode + "warm-prefix-target=1|warm-ip-target=0|minimum-ip-target=0", true, true, targets(0, 0, 1), 60, nil},
		"values as people type them": {"enable-windows-ipam=\ufefftRUE\r\n|warm-ip-target= 5\t|branch-eni-cooldown=90\n",
			true, false, targets(5, 3, 0), 90, nil},
		"an invalid flag is false": {"enable-windows-ipam=yes", false, false, targets(3, 3, 0), 60,
			[]string{`enable-windows-ipam is "yes", not true or false; the value in force is false`}},
		"prefixes need IPAM": {"enable-windows-prefix-delegation=true", false, false, targets(3, 3, 0), 60,
			[]string{"enable-windows-prefix-delegation needs enable-windows-ipam; the value in force is false"}},
		"a secondary pool is never empty": {"warm-ip-target=0", false, false, targets(1, 3, 0), 60,
			[]string{"warm-ip-target is 0, which would leave the pool empty; the value in force is 1"}},
		"zero is the default in prefix mode": {prefixMode + "minimum-ip-target=0", true, true, targets(1, 3, 0), 60,
			[]string{"minimum-ip-target is 0, which must be positive with prefix delegation; the value in force is 3"}},
		"the plain key wins even when invalid": {"warm-ip-target=-1|windows-warm-ip-target=5", false, false, targets(3, 3, 0), 60, []string{
			`warm-ip-target is "-1", not a whole number from 0 to 2147483647; the value in force is 3`,
			"windows-warm-ip-target is shadowed by warm-ip-target; the value in force is 3"}},
		"address targets beat warm prefixes": {prefixMode + "warm-prefix-target=2|minimum-ip-target=20", true, true, targets(1, 20, 0), 60,
			[]string{"warm-prefix-target is 2, which is shadowed by warm-ip-target and minimum-ip-target; the value in force is 0"}},
		"warm prefixes need prefix mode": {"warm-prefix-target=2", false, false, targets(3, 3, 0), 60,
			[]string{"warm-prefix-target is 2, which needs enable-windows-prefix-delegation; the value in force is 0"}},
		"the cool-down has a floor": {"branch-eni-cooldown=-5", false, false, targets(3, 3, 0), 30,
			[]string{"branch-eni-cooldown is -5, which is below the floor of 30 seconds; the value in force is 30"}},
		"an invalid cool-down is the default": {"branch-eni-cooldown=90s", false, false, targets(3, 3, 0), 60,
			[]string{`branch-eni-cooldown is "90s", not a whole number from 0 to 2147483647; the value in force is 60`}},
	} {
		t.Run(name, func(t *testing.T) {
			data := map[string]string{}
			for pair := range strings.SplitSeq(c.data, "|") {
				key, value, _ := strings.Cut(pair, "=")
				data[key] = value
			}
			settings, problems := vpccni.Parse(data)
			inForce := settings.Secondary
			if settings.PrefixDelegation {
				inForce = settings.Prefix
			}
			assert.Equal(t, c.ipam, settings.IPAM)
			assert.Equal(t, c.prefixes, settings.PrefixDelegation)
			assert.Equal(t, c.inForce, inForce)
			assert.Equal(t, c.seconds, settings.CoolDown.Seconds())
			var texts []string
			for _, problem := range problems {
				texts = append(texts, problem.String())
			}
			assert.Equal(t, c.problems, texts)
		})
	}
}
