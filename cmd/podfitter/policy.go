package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/internal/install"
)

type policyOptions struct{}

func (*policyOptions) addFlags(*pflag.FlagSet) {}

func (*policyOptions) complete(*pflag.FlagSet, install.Features, install.Scope) error { return nil }

func (*policyOptions) setUp(_ manager.Manager, features install.Features, _ install.Scope) error {
	if !features.PolicyEndpoints {
		return nil
	}
	return errors.New("the policy-endpoints feature is not available yet")
}

func nodeCommands() []*cobra.Command { return nil }
