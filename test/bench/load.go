package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podfitter/podfitter/internal/install"
)

const (
	connections = 8
	roundLength = time.Second
)

// server is a webhook under load. The client speaks HTTP/1.1, as the API server does to a Service.
type server struct {
	process
	address string
	client  *http.Client
}

func newServer(p process, address string) *server {
	return &server{p, address, &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // The benchmark started the server, on loopback.
		MaxIdleConnsPerHost: connections,
	}}}
}

func (s *server) post(ctx context.Context, review []byte, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+s.address+install.PodWebhookPath, bytes.NewReader(review))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", s.address, response.Status)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

// round replays the reviews in turn, and returns the server's CPU time for each request.
func (s *server) round(ctx context.Context, reviews [][]byte) (time.Duration, error) {
	before, err := s.cpu()
	if err != nil {
		return 0, err
	}
	var sent atomic.Int64
	var group errgroup.Group
	end := time.Now().Add(roundLength)
	for range connections {
		group.Go(func() error {
			for time.Now().Before(end) {
				if err := s.post(ctx, reviews[int(sent.Add(1))%len(reviews)], io.Discard); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	after, err := s.cpu()
	return (after - before) / time.Duration(sent.Load()), err
}

// serveNothing is the floor: TLS, HTTP, reading the review and a constant answer.
func serveNothing(address string) error {
	dir := filepath.Join(os.TempDir(), certificateDir)
	floor := &http.Server{Addr: address, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"","allowed":true}}`)
	})}
	return floor.ListenAndServeTLS(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
}
