// Command cloudsql stands in for the Cloud SQL Admin API and for one instance,
// as far as the real Cloud SQL Auth Proxy needs them.
//
// In place of a database, the instance answers a line with "INSTANCE answers LINE".
// It admits only certificates from the Admin API, so an answer has come through a proxy.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"log"
	"net"
	"net/http"
	"time"
)

// instancePort is where the proxy dials every instance.
const instancePort = "3307"

func main() {
	var db instance
	flag.StringVar(&db.project, "project", "shop", "the instance's project")
	flag.StringVar(&db.region, "region", "us-central1", "the instance's region")
	flag.StringVar(&db.name, "name", "orders", "the instance's name")
	flag.StringVar(&db.ip, "ip", "127.0.0.1", "address to listen on, which the Admin API also gives as the instance's")
	apiPort := flag.String("api-port", "8080", "port of the Admin API")
	flag.Parse()
	log.Fatal(run(context.Background(), db, *apiPort))
}

// run returns only when something has failed.
func run(ctx context.Context, db instance, apiPort string) error {
	ca, err := newAuthority()
	if err != nil {
		return err
	}
	config, err := ca.serverConfig(db.project + ":" + db.name)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(db.ip, instancePort))
	if err != nil {
		return err
	}
	api := &http.Server{
		Addr:              net.JoinHostPort(db.ip, apiPort),
		Handler:           adminAPI(db, ca),
		ReadHeaderTimeout: time.Minute,
	}

	failed := make(chan error)
	go func() { failed <- db.serve(tls.NewListener(listener, config)) }()
	go func() { failed <- api.ListenAndServe() }()
	return <-failed
}
