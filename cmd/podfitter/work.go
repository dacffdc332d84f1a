package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/reconcilers/work"
)

const (
	hubKubeconfigUsage = "kubeconfig file of the hub that holds this cluster's Works (default this cluster)"
	memberNameUsage    = "this cluster's name in the fleet; its Works are in the hub's namespace fleet-member-NAME"
)

type workOptions struct{ work.Options }

func (o *workOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.HubKubeconfig, "hub-kubeconfig", "", hubKubeconfigUsage)
	flags.StringVar(&o.MemberName, "member-name", "", memberNameUsage)
	flags.DurationVar(&o.PruneGrace, "prune-grace", 5*time.Second, "how long an object outlives its manifest, so that another Work can list it")
}

func (o *workOptions) complete(flags *pflag.FlagSet, features install.Features, scope install.Scope) error {
	if !features.Work {
		for _, name := range []string{"hub-kubeconfig", "member-name", "prune-grace"} {
			if flags.Changed(name) {
				return fmt.Errorf("--%s has no effect unless --features includes work", name)
			}
		}
		return nil
	}
	if o.MemberName == "" {
		return errors.New("the work feature needs --member-name")
	}
	if o.PruneGrace < 0 {
		return errors.New("--prune-grace must not be negative")
	}
	o.Namespaces = scope.Namespaces
	return checkNamespace("--member-name", placement.MemberNamespace(o.MemberName))
}

func (o *workOptions) setUp(mgr manager.Manager, features install.Features) error {
	if !features.Work {
		return nil
	}
	appliedWorks := install.Kind{GroupVersionKind: placement.GroupVersion.WithKind(placement.AppliedWorkKind), Plural: "appliedworks"}
	if err := checkCRD(mgr.GetRESTMapper(), appliedWorks); err != nil {
		return err
	}
	return work.Setup(mgr, o.Options)
}
