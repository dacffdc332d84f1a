package main

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/customproxy"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	proxyreconciler "github.com/podfitter/podfitter/reconcilers/authproxy"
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

// addProxyFlags adds those that decide what is injected.
func (o *featureOptions) addProxyFlags(flags *pflag.FlagSet) {
	o.ownerKinds = workload.DefaultKinds()
	flags.Var(&o.ownerKinds, "owner-kinds", "Custom kinds of pod owner to read, as Kind.group, separated by commas")
	flags.StringVar(&o.proxyImage, "proxy-image", cloudsql.DefaultImage, "Cloud SQL Auth Proxy image for resources that name none")
}

func (o *featureOptions) addFlags(flags *pflag.FlagSet) {
	o.addProxyFlags(flags)
	o.rollouts = rolloutreconciler.DefaultPolicy()
	flags.Var(oneOf(&o.rollouts.Mode, rolloutreconciler.Apply, rolloutreconciler.Report), "rollouts", "apply replaces stale pods; report only says which it would")
	flags.DurationVar(&o.rollouts.Delay, "rollout-delay", o.rollouts.Delay, "How long changes must have stopped before a rollout starts")
	flags.IntVar(&o.rollouts.MaxConcurrent, "max-concurrent-rollouts", o.rollouts.MaxConcurrent, "Most rollouts under way in the cluster")
	flags.DurationVar(&o.rollouts.StuckAfter, "rollout-stuck-after", o.rollouts.StuckAfter, "How long a rollout without progress counts towards that limit")
	o.agent.addFlags(flags)
	o.cni.addFlags(flags)
}

func (o *featureOptions) completeProxyFlags() error {
	if len(strings.Fields(o.proxyImage)) != 1 {
		return errors.New("--proxy-image must name one image")
	}
	o.proxyImage = strings.TrimSpace(o.proxyImage)
	return nil
}

// newCatalog returns one without kinds if proxies are off.
func (o *featureOptions) newCatalog(features install.Features) *sidecar.Catalog {
	if !features.AuthProxy {
		return sidecar.NewCatalog()
	}
	return sidecar.NewCatalog(
		cloudsql.Compiler{Image: o.proxyImage, UserAgent: install.Name + "/" + buildVersion(), Kinds: o.ownerKinds}.Kind(),
		customproxy.Compiler{Kinds: o.ownerKinds, FollowsConfig: features.Stamps()}.Kind(),
	)
}

// setUp adds the features that take part in admission. It fills in the rest of shared.
func (o *featureOptions) setUp(mgr manager.Manager, features install.Features, shared rolloutreconciler.Options) error {
	scope := shared.Scope
	shared.Policy, shared.Board, shared.Index = o.rollouts, rollout.NewBoard(), workload.NewIndex(o.ownerKinds, shared.Cluster.Client)
	pods := &webhooks.PodHandler{Scope: scope, Index: shared.Index, Ready: shared.Cluster.WaitUntilFilled, Log: mgr.GetLogger().WithName("admission")}

	if features.AuthProxy {
		if err := setUpAuthProxy(mgr, shared); err != nil {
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
	return nil
}

func setUpAuthProxy(mgr manager.Manager, shared rolloutreconciler.Options) error {
	shared.Catalog.Follow(shared.Cluster)
	for _, kind := range shared.Catalog.Kinds {
		validator := proxywebhook.Validator{Scope: shared.Scope, Kind: kind, Catalog: shared.Catalog, Index: shared.Index}
		mgr.GetWebhookServer().Register(kind.ValidatorPath(), &admission.Webhook{Handler: validator})
	}
	return (&proxyreconciler.Reconciler{
		Scope: shared.Scope, Cluster: shared.Cluster, Index: shared.Index,
		Catalog: shared.Catalog, Guard: shared.Guard, Board: shared.Board,
	}).SetupWithManager(mgr)
}
