package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/internal/watched"
	cnireconciler "github.com/podfitter/podfitter/reconcilers/cniconfig"
	"github.com/podfitter/podfitter/webhooks"
	cniwebhook "github.com/podfitter/podfitter/webhooks/cniconfig"
)

type cniOptions struct {
	writeRate      int
	outsideCluster bool
}

func (o *cniOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.writeRate, "ec2-write-rate", 12, "most calls a second that assign or return addresses")
}

func (o *cniOptions) complete(flags *pflag.FlagSet, features install.Features, _ install.Scope) error {
	if !features.CNIConfig && flags.Changed("ec2-write-rate") {
		return errors.New("--ec2-write-rate has no effect unless --features includes cni-config")
	}
	if o.writeRate < 1 {
		return errors.New("--ec2-write-rate must be at least 1")
	}
	url, err := flags.GetString("webhook-url")
	o.outsideCluster = url != ""
	return err
}

func (o *cniOptions) setUp(mgr manager.Manager, cluster *watched.Cluster, scope install.Scope) (webhooks.Mutator, error) {
	ec2api.TrustPublicRoots()
	ec2, err := ec2api.New(context.Background(), o.writeRate)
	if err != nil {
		return nil, fmt.Errorf("setting up cni-config: %w", err)
	}
	if o.outsideCluster {
		slog.Warn("With --webhook-url podfitter does not install the policy that guards address annotations: see docs/cni-config.md")
	}
	err = cnireconciler.Setup(mgr, cnireconciler.Options{Client: cluster.Client, EC2: ec2, Scope: scope, Version: buildVersion()})
	return cniwebhook.Requester{Active: vpccni.Follow(cluster).Active}, err
}
