// Command certmanager runs cert-manager's own controllers for self-signed and CA issuers.
//
// It lets tests use the real thing without pulling its images. cert-manager's webhook and
// CA injector are left out, so its resources are checked against their CRDs only.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/revisionmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "path of a kubeconfig; empty in a cluster")
	readyAddress := flag.String("ready-address", "127.0.0.1:9403", "host:port that answers HTTP once the controllers run")
	flag.Parse()
	log.Fatal(run(context.Background(), *kubeconfig, *readyAddress))
}

// run returns only when something has failed.
func run(ctx context.Context, kubeconfig, readyAddress string) error {
	factory, err := controller.NewContextFactory(ctx, controller.ContextOptions{
		Kubeconfig:               kubeconfig,
		ClusterResourceNamespace: "cert-manager",
		// cert-manager's defaults, which its own command would supply.
		CertificateRequestMinimumBackoffDuration: time.Hour,
		CertificateRequestMaximumBackoffDuration: 32 * time.Hour,
	})
	if err != nil {
		return err
	}

	failed := make(chan error)
	for name, construct := range controller.Known() {
		c, err := construct(factory)
		if err != nil {
			return fmt.Errorf("constructing %s: %w", name, err)
		}
		go func() { failed <- fmt.Errorf("%s stopped: %w", name, c.Run(1, ctx)) }()
	}

	// A factory starts only the informers that have been asked for, so this comes last.
	shared, err := factory.Build()
	if err != nil {
		return err
	}
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())

	ready := &http.Server{
		Addr:              readyAddress,
		Handler:           http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		ReadHeaderTimeout: time.Minute,
	}
	go func() { failed <- ready.ListenAndServe() }()
	return <-failed
}
