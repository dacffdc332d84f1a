package main

import (
	"errors"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/reconcilers/policyendpoint"
)

type policyOptions struct{ resolve bool }

func (o *policyOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.resolve, "resolve-policies", true, "write PolicyEndpoints for each NetworkPolicy; turn it off where EKS does")
}

func (*policyOptions) complete(flags *pflag.FlagSet, features install.Features, _ install.Scope) error {
	if !features.PolicyEndpoints && flags.Changed("resolve-policies") {
		return errors.New("--resolve-policies has no effect unless --features includes policy-endpoints")
	}
	return nil
}

func (o *policyOptions) setUp(mgr manager.Manager, features install.Features, scope install.Scope) error {
	if !features.PolicyEndpoints || !o.resolve {
		return nil
	}
	kind := install.Kind{GroupVersionKind: endpoints.GroupVersion.WithKind(endpoints.Kind), Plural: "policyendpoints"}
	if err := checkCRD(mgr.GetRESTMapper(), kind); err != nil {
		return err
	}
	cluster, err := watchCluster(mgr, scope)
	if err != nil {
		return err
	}
	return errors.Join(policyendpoint.Setup(mgr, cluster), mgr.AddReadyzCheck("policies", cluster.Ready))
}
