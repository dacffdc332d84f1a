package main

import (
	"errors"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/webhooks"
)

type cniOptions struct{}

func (*cniOptions) addFlags(*pflag.FlagSet) {}

func (*cniOptions) complete(*pflag.FlagSet, install.Features, install.Scope) error { return nil }

func (*cniOptions) setUp(manager.Manager, *watched.Cluster, install.Scope) (webhooks.Mutator, error) {
	return nil, errors.New("the cni-config feature is not available yet")
}
