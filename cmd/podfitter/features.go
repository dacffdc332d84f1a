package main

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
	proxyreconciler "github.com/podfitter/podfitter/reconcilers/authproxy"
	"github.com/podfitter/podfitter/reconcilers/registration"
	rolloutreconciler "github.com/podfitter/podfitter/reconcilers/rollout"
	"github.com/podfitter/podfitter/webhooks"
	proxywebhook "github.com/podfitter/podfitter/webhooks/authproxy"
	hashwebhook "github.com/podfitter/podfitter/webhooks/confighash"
)

type featureOptions struct {
	ownerKinds workload.Kinds
	proxyImage string
	rollouts   rolloutreconciler.Policy
	agent      agentOptions
	cni        cniOptions
}

func (o *featureOptions) addFlags(flags *pflag.FlagSet) {
	o.ownerKinds, o.rollouts = workload.DefaultKinds(), rolloutreconciler.DefaultPolicy()
	flags.Var(&o.ownerKinds, "owner-kinds", "Custom kinds of pod owner to read, as Kind.group, separated by commas")
	flags.StringVar(&o.proxyImage, "proxy-image", cloudsql.DefaultImage, "Cloud SQL Auth Proxy image for resources that name none")
	flags.Var(&o.rollouts.Mode, "rollouts", "apply replaces stale pods; report only says which it would")
	flags.DurationVar(&o.rollouts.Delay, "rollout-delay", o.rollouts.Delay, "How long changes must have stopped before a rollout starts")
	flags.IntVar(&o.rollouts.MaxConcurrent, "max-concurrent-rollouts", o.rollouts.MaxConcurrent, "Most rollouts under way in the cluster")
	flags.DurationVar(&o.rollouts.StuckAfter, "rollout-stuck-after", o.rollouts.StuckAfter, "How long a rollout without progress counts towards that limit")
	o.agent.addFlags(flags)
	o.cni.addFlags(flags)
}

func (o *featureOptions) validate() error {
	if len(strings.Fields(o.proxyImage)) != 1 {
		return errors.New("--proxy-image must name one image")
	}
	o.proxyImage = strings.TrimSpace(o.proxyImage)
	return o.rollouts.Validate()
}

func (o *featureOptions) setUp(mgr manager.Manager, features install.Features, scope install.Scope, guard *registration.Reconciler) error {
	if err := o.validate(); err != nil {
		return err
	}
	live, err := client.NewWithWatch(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: install.Name,
	})
	if err != nil {
		return err
	}
	shared := rolloutreconciler.Options{
		Policy: o.rollouts, Scope: scope, Guard: guard, Board: rollout.NewBoard(), Catalog: sidecar.NewCatalog(),
		Cluster: watched.NewCluster(live, scope.Namespaces), Index: workload.NewIndex(o.ownerKinds, live),
	}
	pods := &webhooks.PodHandler{Scope: scope, Index: shared.Index, Ready: shared.Cluster.WaitUntilFilled, Log: mgr.GetLogger().WithName("admission")}

	if features.AuthProxy {
		if err := o.setUpAuthProxy(mgr, shared); err != nil {
			return err
		}
		pods.Mutators = append(pods.Mutators, proxywebhook.Injector{Catalog: shared.Catalog})
	}
	// The stamp comes last, to cover the config of injected containers.
	if features.Stamps() {
		shared.Stamper = confighash.NewStamper(confighash.NewContents())
		// Agents run in exempt namespaces too.
		shared.Stamper.Follow(shared.Cluster, func(namespace string) bool { return features.Agent || scope.Serves(namespace) })
		shared.Stamper.KeepKey(shared.Cluster, scope.SystemNamespace)
		pods.Mutators = append(pods.Mutators, hashwebhook.Stamper{Stamper: shared.Stamper})
	}
	if features.Agent {
		if err := o.agent.setUp(mgr, shared); err != nil {
			return err
		}
	}
	if features.CNIConfig {
		mutator, err := o.cni.setUp(mgr, shared.Cluster, scope)
		if err != nil {
			return err
		}
		pods.Mutators = append(pods.Mutators, mutator)
	}
	if features.Rolls() {
		shared.Index.Follow(shared.Cluster, scope, features)
		if err := rolloutreconciler.Setup(mgr, shared); err != nil {
			return err
		}
	}
	mgr.GetWebhookServer().Register(install.PodWebhookPath, pods)
	return errors.Join(mgr.Add(shared.Cluster), mgr.AddReadyzCheck("objects", shared.Cluster.Ready))
}

func (o *featureOptions) setUpAuthProxy(mgr manager.Manager, shared rolloutreconciler.Options) error {
	compiler := cloudsql.Compiler{Image: o.proxyImage, UserAgent: install.Name + "/" + buildVersion(), Kinds: o.ownerKinds}
	compiler.Follow(shared.Cluster, shared.Catalog)
	mgr.GetWebhookServer().Register(install.ProxyValidatorPath, admission.WithValidator[*cloudsqlv1.AuthProxyWorkload](mgr.GetScheme(),
		proxywebhook.Validator{Scope: shared.Scope, Compiler: compiler, Catalog: shared.Catalog, Index: shared.Index}))
	return (&proxyreconciler.Reconciler{
		Scope: shared.Scope, Cluster: shared.Cluster, Compiler: compiler, Index: shared.Index,
		Catalog: shared.Catalog, Guard: shared.Guard, Board: shared.Board,
	}).SetupWithManager(mgr)
}
