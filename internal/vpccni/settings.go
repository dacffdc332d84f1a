// Package vpccni reads the amazon-vpc-cni ConfigMap, and says whether podfitter may act on it.
package vpccni

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/podfitter/podfitter/internal/ippool"
)

const (
	// Namespace holds the ConfigMap, and what EKS's controller leaves as signs of life.
	Namespace = "kube-system"
	// ConfigMapName is the ConfigMap with the settings.
	ConfigMapName = "amazon-vpc-cni"
	// Address names both the resource that a pod requests and the annotation that answers it.
	Address = "vpc.amazonaws.com/PrivateIPv4Address"

	// DefaultCoolDown outlasts the ARP caches of Linux peers.
	DefaultCoolDown = time.Minute

	keyIPAM             = "enable-windows-ipam"
	keyPrefixDelegation = "enable-windows-prefix-delegation"
	keyWarmAddresses    = "warm-ip-target"
	keyMinimumAddresses = "minimum-ip-target"
	keyWarmPrefixes     = "warm-prefix-target"
	keyCoolDown         = "branch-eni-cooldown"
	aliasPrefix         = "windows-"
)

// Settings are the values in force.
type Settings struct {
	IPAM             bool
	PrefixDelegation bool
	// Secondary also serves, under prefix delegation, the nodes that cannot take prefixes.
	Secondary, Prefix ippool.Targets
	CoolDown          time.Duration
}

// Problem is a key that does not have the effect that its author expects.
type Problem struct {
	Key     string
	Why     string
	InForce string
}

func (p Problem) String() string {
	return fmt.Sprintf("%s %s; the value in force is %s", p.Key, p.Why, p.InForce)
}

// Parse reads a ConfigMap's data. Each key takes its default by itself, and unknown keys are ignored.
func Parse(data map[string]string) (Settings, []Problem) {
	p := &parser{data: data}
	s := Settings{IPAM: p.flag(keyIPAM), PrefixDelegation: p.flag(keyPrefixDelegation)}
	if s.PrefixDelegation && !s.IPAM {
		s.PrefixDelegation = false
		p.report(keyPrefixDelegation, "needs "+keyIPAM, "false")
	}

	warm, minimum, prefixes := p.target(keyWarmAddresses), p.target(keyMinimumAddresses), p.target(keyWarmPrefixes)
	s.Secondary = ippool.Targets{WarmAddresses: max(warm.or(3), 1), MinimumAddresses: minimum.or(3)}
	s.Prefix = ippool.Targets{WarmAddresses: cmp.Or(warm.value, 1), MinimumAddresses: cmp.Or(minimum.value, 3)}
	if warm.value == 0 && minimum.value == 0 && prefixes.value > 0 {
		s.Prefix = ippool.Targets{WarmPrefixes: prefixes.value}
	}
	inForce, prefixesIgnored := s.Secondary, "needs "+keyPrefixDelegation
	if s.PrefixDelegation {
		inForce, prefixesIgnored = s.Prefix, "is shadowed by "+keyWarmAddresses+" and "+keyMinimumAddresses
	}
	p.review(warm, inForce.WarmAddresses, "would leave the pool empty")
	p.review(minimum, inForce.MinimumAddresses, "must be positive with prefix delegation")
	p.review(prefixes, inForce.WarmPrefixes, prefixesIgnored)

	coolDown, floor := p.number(keyCoolDown), int(ippool.MaxLag.Seconds())
	if coolDown.negative {
		coolDown.valid = true
	}
	seconds := max(coolDown.or(int(DefaultCoolDown.Seconds())), floor)
	p.review(coolDown, seconds, fmt.Sprintf("is below the floor of %d seconds", floor))
	s.CoolDown = time.Duration(seconds) * time.Second
	return s, p.problems
}

type parser struct {
	data     map[string]string
	problems []Problem
}

func (p *parser) report(key, why, inForce string) {
	p.problems = append(p.problems, Problem{key, why, inForce})
}

func (p *parser) text(key string) (string, bool) {
	text, set := p.data[key]
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }), set
}

func (p *parser) flag(key string) bool {
	text, set := p.text(key)
	on, err := strconv.ParseBool(strings.ToLower(text))
	if set && err != nil {
		p.report(key, fmt.Sprintf("is %.40q, not true or false", text), "false")
	}
	return on
}

// number is a key as it was written. Its value is 0 unless it is valid.
type number struct {
	key, shadows         string
	set, valid, negative bool
	value                int
}

func (n number) or(fallback int) int {
	if n.valid {
		return n.value
	}
	return fallback
}

func (p *parser) number(key string) number {
	text, set := p.text(key)
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil || value < 0 {
		return number{key: key, set: set, negative: err == nil}
	}
	return number{key: key, set: true, valid: true, value: int(value)}
}

// target prefers the plain key to its alias, even if it is invalid, as EKS does.
func (p *parser) target(key string) number {
	plain, alias := p.number(key), p.number(aliasPrefix+key)
	if !plain.set {
		return alias
	}
	if alias.set {
		plain.shadows = alias.key
	}
	return plain
}

// review reports a number that is not the one in force. overruled says why a valid one is not.
func (p *parser) review(n number, inForce int, overruled string) {
	text, _ := p.text(n.key)
	if n.set && !n.valid {
		p.report(n.key, fmt.Sprintf("is %.40q, not a whole number from 0 to 2147483647", text), strconv.Itoa(inForce))
	} else if n.set && n.value != inForce {
		p.report(n.key, fmt.Sprintf("is %.40s, which %s", text, overruled), strconv.Itoa(inForce))
	}
	if n.shadows != "" {
		p.report(n.shadows, "is shadowed by "+n.key, strconv.Itoa(inForce))
	}
}
