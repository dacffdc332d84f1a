package main

import (
	"errors"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/reconcilers/policyendpoint"
	"github.com/podfitter/podfitter/reconcilers/registration"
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
	err := checkCRD(mgr.GetRESTMapper(), registration.Kind{
		GroupVersionKind: metav1.GroupVersionKind(endpoints.GroupVersion.WithKind(endpoints.Kind)), Resource: "policyendpoints",
	})
	if err != nil {
		return err
	}
	cluster, err := watchPolicies(mgr, scope)
	if err != nil {
		return err
	}
	return errors.Join(policyendpoint.Setup(mgr, cluster), mgr.AddReadyzCheck("policies", cluster.Ready))
}

// watchPolicies gives the manager watches that can follow PolicyEndpoints.
func watchPolicies(mgr manager.Manager, scope install.Scope) (*watched.Cluster, error) {
	if err := endpoints.AddToScheme(mgr.GetScheme()); err != nil {
		return nil, err
	}
	live, err := client.NewWithWatch(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: install.Name,
	})
	if err != nil {
		return nil, err
	}
	cluster := watched.NewCluster(live, scope.Namespaces)
	return cluster, mgr.Add(cluster)
}
