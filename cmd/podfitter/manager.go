package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/tracing"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/reconcilers/registration"
	"github.com/podfitter/podfitter/reconcilers/rollout"
	"github.com/podfitter/podfitter/webhooks/server"
)

func newManagerCommand() *cobra.Command {
	var options managerOptions
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Serve the admission webhooks and run the reconcilers",
		Example: `  # Outside the cluster, against an API server on this machine
  podfitter manager --webhook-url https://127.0.0.1:9443`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(options.complete(cmd.Flags()), options.log.setUp(cmd.ErrOrStderr())); err != nil {
				return err
			}
			stopTracing, err := tracing.Start(cmd.Context(), buildVersion())
			if err != nil {
				return err
			}
			defer stopTracing()
			return runManager(signals.SetupSignalHandler(), &options)
		},
	}
	options.addFlags(cmd.Flags())
	options.cluster.addTo(cmd)
	return cmd
}

// runManager serves until signalled ends, or podfitter is uninstalled.
func runManager(signalled context.Context, o *managerOptions) error {
	running, stop := context.WithCancel(context.WithoutCancel(signalled))
	defer stop()

	config, err := o.cluster.config()
	if err != nil {
		return err
	}
	if !o.features.Admits() {
		return runWithoutAdmission(signalled, config, o)
	}
	registering := registration.Options{Scope: o.scope, Catalog: o.feature.newCatalog(o.features), URL: o.webhookURL, OnUninstall: func() {
		slog.Info("Stopping, because podfitter is being uninstalled")
		stop()
	}}
	for _, kind := range registering.Catalog.Kinds {
		registering.Kinds = append(registering.Kinds, kind.Kind)
	}
	if o.features.Agent {
		registering.Kinds = append(registering.Kinds, agentKind)
	}
	if err := prepareCluster(signalled, config, o, registering); err != nil {
		return err
	}

	keeper := serving.NewKeeper(o.certificate)
	hooks := server.New(o.webhookAddress, tlsOptions(keeper.GetCertificate))
	mgr, err := newManager(config, o, hooks, tlsOptions(keeper.GetCertificate))
	if err != nil {
		return err
	}
	if err := keeper.SetupWithManager(mgr); err != nil {
		return fmt.Errorf("setting up certificates: %w", err)
	}
	guard, err := registration.New(mgr, keeper, registering)
	if err != nil {
		return fmt.Errorf("setting up registration: %w", err)
	}
	cluster, err := watchCluster(mgr, o.scope)
	if err != nil {
		return err
	}
	// Which namespaces must be closed is known only once the cluster has been read.
	filled := func() error { return cluster.Ready(nil) }
	listening := func() error { return hooks.StartedChecker()(nil) }
	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("admission", readyOnce(keeper.Trusted, filled, guard.Registered, listening)),
		mgr.AddReadyzCheck("shutdown", hooks.NotDraining),
		o.feature.setUp(mgr, o.features, rollout.Options{Scope: o.scope, Cluster: cluster, Catalog: registering.Catalog, Guard: guard}),
		o.work.setUp(mgr, o.features),
		o.policy.setUp(mgr, o.features, o.scope),
	)
	if err != nil {
		return err
	}
	// The manager starts the webhook server only once it has been asked for.
	mgr.GetWebhookServer()

	context.AfterFunc(signalled, func() {
		slog.Info("Shutting down", "delay", o.shutdownDelay.String())
		hooks.Drain()
		time.AfterFunc(o.shutdownDelay, stop)
	})
	slog.Info("Starting podfitter", "version", buildVersion(), "features", o.features.String(), "certSource", o.certificate.Source)
	return mgr.Start(running)
}

// runWithoutAdmission reads no certificate: its metrics are served with one that it makes up.
func runWithoutAdmission(ctx context.Context, config *rest.Config, o *managerOptions) error {
	mgr, err := newManager(config, o, nil, tlsOptions(nil))
	if err != nil {
		return err
	}
	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		// An unreachable hub does not make it unready: a restart or a stalled rollout would not help.
		mgr.AddReadyzCheck("ping", healthz.Ping),
		o.work.setUp(mgr, o.features),
		o.policy.setUp(mgr, o.features, o.scope),
	)
	if err != nil {
		return err
	}
	slog.Info("Starting podfitter", "version", buildVersion(), "features", o.features.String())
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, o *managerOptions, hooks webhook.Server, metricsTLS []func(*tls.Config)) (manager.Manager, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	lease := install.Name
	if o.features.OnlyWork() {
		lease = install.ApplierName
	}
	return manager.New(config, manager.Options{
		Scheme:                 scheme,
		Cache:                  registration.CacheOptions(),
		Client:                 client.Options{FieldOwner: install.Name},
		WebhookServer:          hooks,
		Metrics:                metricsserver.Options{BindAddress: o.metricsAddress, SecureServing: true, TLSOpts: metricsTLS},
		HealthProbeBindAddress: o.probeAddress,
		PprofBindAddress:       o.pprofAddress,

		LeaderElection:                o.leaderElect,
		LeaderElectionNamespace:       o.scope.SystemNamespace,
		LeaderElectionID:              lease,
		LeaderElectionReleaseOnCancel: true,
		// Followers look often, to take a released Lease quickly. The Lease keeps its
		// default 15 s, since a leader that loses it exits, webhook server and all.
		RetryPeriod:             new(time.Second),
		GracefulShutdownTimeout: new(20 * time.Second),
	})
}

// tlsOptions without a certificate leave it to the metrics server to make one up.
func tlsOptions(certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) []func(*tls.Config) {
	return []func(*tls.Config){func(config *tls.Config) {
		config.GetCertificate, config.MinVersion = certificate, tls.VersionTLS12
		// The API server uses HTTP/1.1 for Services anyway, and HTTP/2 costs more per request.
		config.NextProtos = []string{"http/1.1"}
	}}
}

// watchCluster gives the manager a set of watches, which becomes ready as one.
func watchCluster(mgr manager.Manager, scope install.Scope) (*watched.Cluster, error) {
	live, err := client.NewWithWatch(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: install.Name,
	})
	if err != nil {
		return nil, err
	}
	cluster := watched.NewCluster(live, scope.Namespaces)
	return cluster, mgr.Add(cluster)
}
