package main

import (
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/reconcilers/registration"
)

type featureOptions struct{}

func (o *featureOptions) addFlags(flags *pflag.FlagSet) {}

func (o *featureOptions) setUp(mgr manager.Manager, features install.Features, scope install.Scope, guard *registration.Reconciler) error {
	return nil
}
