package elastic

import (
	"context"
	"net/http"
	"time"
)

const probeTimeout = 20 * time.Second

// Product is a service that reports its version. Its value is the path to ask at.
type Product string

// The products.
const (
	Elasticsearch Product = "/"
	Kibana        Product = "/api/status"
)

// Release is what a service runs.
type Release struct {
	Version
	// Serverless projects are always current, whatever version they report.
	Serverless bool
}

// Supports reports whether the service has what came with the given release.
func (r Release) Supports(major, minor int) bool { return r.Serverless || r.AtLeast(major, minor) }

// Probe asks a service for its release.
func Probe(ctx context.Context, product Product, endpoint Endpoint) (Release, error) {
	const step = "reading its version"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s := endpoint.open()
	defer s.close()
	reply, err := call[struct {
		Version struct {
			Number string `json:"number"`
			Flavor string `json:"build_flavor"`
		} `json:"version"`
	}](ctx, s, request{step: step, method: http.MethodGet, path: string(product)})
	if err != nil {
		return Release{}, err
	}
	version, err := ParseVersion(reply.Version.Number)
	release := Release{version, reply.Version.Flavor == "serverless"}
	if err != nil && !release.Serverless {
		return Release{}, unexpectedReply(step, "version.number")
	}
	return release, nil
}
