// Command agent stands in for Elastic Agent in Fleet mode. It reads the real variables and
// files, once, at its start; locks its state directory; serves TLS if it is a Fleet Server;
// and keeps making verified connections to FLEET_URL, printing the outcome of each.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	checkInInterval = 200 * time.Millisecond
	// drainTime keeps a server answering while the Service stops sending to it.
	drainTime = time.Second
)

func main() {
	flag.Bool("e", false, "log to standard error, as this always does")
	config := flag.String("c", "", "the config file")
	flag.Parse()
	if err := run(*config); err != nil {
		log.Fatal(err)
	}
}

func run(config string) error {
	if _, err := os.ReadFile(config); err != nil {
		return err
	}
	lock, err := syscall.Open(filepath.Join(os.Getenv("STATE_PATH"), "agent.lock"), syscall.O_CREAT|syscall.O_RDWR, 0o600)
	if err == nil {
		err = syscall.Flock(lock, syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if err != nil {
		return fmt.Errorf("locking the state directory: %w", err)
	}
	trust, err := clientTLS()
	if err != nil {
		return err
	}
	if os.Getenv("FLEET_SERVER_ENABLE") == "true" {
		if err := serve(trust.RootCAs); err != nil {
			return err
		}
		defer time.Sleep(drainTime)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
	for ; ctx.Err() == nil; time.Sleep(checkInInterval) {
		fmt.Println(checkIn(ctx, client))
	}
	return nil
}

func clientTLS() (*tls.Config, error) {
	roots, err := os.ReadFile(os.Getenv("FLEET_CA"))
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(roots) {
		return nil, errors.Join(errors.New("FLEET_CA names no certificates"), err)
	}
	fmt.Println("roots:", strings.Count(string(roots), "BEGIN CERTIFICATE"))
	if chain := os.Getenv("ELASTIC_AGENT_CERT"); chain != "" {
		pair, err := tls.LoadX509KeyPair(chain, os.Getenv("ELASTIC_AGENT_CERT_KEY"))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func serve(clients *x509.CertPool) error {
	pair, err := tls.LoadX509KeyPair(os.Getenv("FLEET_SERVER_CERT"), os.Getenv("FLEET_SERVER_CERT_KEY"))
	if err != nil {
		return err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}
	if os.Getenv("FLEET_SERVER_CLIENT_AUTH") == "required" {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, clients
	}
	server := &http.Server{
		Addr: ":8220", TLSConfig: config, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"HEALTHY"}`) }),
	}
	go func() { log.Fatal(server.ListenAndServeTLS("", "")) }()
	return nil
}

// checkIn tells a server that cannot be trusted from one that cannot be reached.
func checkIn(ctx context.Context, client *http.Client) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv("FLEET_URL")+"/api/status", nil)
	if err != nil {
		return "unreachable: " + err.Error()
	}
	response, err := client.Do(request)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return "untrusted: " + err.Error()
	} else if err != nil {
		return "unreachable: " + err.Error()
	}
	defer response.Body.Close()
	return "verified: " + response.TLS.PeerCertificates[0].Issuer.CommonName
}
