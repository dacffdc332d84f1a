package install

import (
	"errors"
	"fmt"
	"strings"
)

// Features says which parts of podfitter are on. It is the value of the --features flag.
type Features struct {
	AuthProxy       bool
	ConfigHash      bool
	Agent           bool
	Work            bool
	PolicyEndpoints bool
	CNIConfig       bool
}

// AllFeatures has every feature on.
func AllFeatures() (all Features) {
	for _, feature := range all.switches() {
		*feature.on = true
	}
	return all
}

// Stamps reports whether any pods get a config hash. Without ConfigHash, only those of Agents do.
func (f *Features) Stamps() bool { return f.ConfigHash || f.Agent }

// Rolls reports whether workloads are followed, and their stale pods replaced.
func (f *Features) Rolls() bool { return f.AuthProxy || f.Stamps() }

// Admits reports whether there is a pod webhook, and so a serving certificate.
func (f *Features) Admits() bool { return f.Rolls() || f.CNIConfig }

// OnlyWork reports whether the Work applier runs alone, under a Lease of its own.
func (f *Features) OnlyWork() bool { return *f == Features{Work: true} }

type featureSwitch struct {
	name string
	on   *bool
}

func (f *Features) switches() []featureSwitch {
	return []featureSwitch{
		{"auth-proxy", &f.AuthProxy}, {"config-hash", &f.ConfigHash}, {"agent", &f.Agent}, {"work", &f.Work},
		{"policy-endpoints", &f.PolicyEndpoints}, {"cni-config", &f.CNIConfig},
	}
}

// Set replaces the features with those in a comma-separated list.
func (f *Features) Set(list string) error {
	var chosen Features
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if err := chosen.turnOn(name); err != nil {
			return err
		}
	}
	if chosen == (Features{}) {
		return errors.New("name at least one feature")
	}
	*f = chosen
	return nil
}

func (f *Features) turnOn(name string) error {
	var known []string
	for _, feature := range f.switches() {
		if strings.EqualFold(name, feature.name) {
			*feature.on = true
			return nil
		}
		known = append(known, feature.name)
	}
	return fmt.Errorf("unknown feature %q: choose from %s", name, strings.Join(known, ", "))
}

// String lists the features that are on, in the form that Set reads.
func (f *Features) String() string {
	var names []string
	for _, feature := range f.switches() {
		if *feature.on {
			names = append(names, feature.name)
		}
	}
	return strings.Join(names, ",")
}

// Type names the flag's argument in help text.
func (*Features) Type() string { return "names" }
