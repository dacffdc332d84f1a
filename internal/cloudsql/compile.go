// Package cloudsql turns an AuthProxyWorkload into a plan for the Cloud SQL Auth Proxy.
package cloudsql

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// DefaultImage is that of Google's operator 1.8.1. Changing it rolls every workload that does not pin an image.
const DefaultImage = "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.24.1"

const (
	firstHealthPort   = 9801
	firstAdminPort    = 9091
	firstInstancePort = 5000

	// imageUser is the USER of the proxy's images.
	imageUser = 65532
	// exitSeconds is added to the proxy's own delays, so that it exits before it is killed.
	exitSeconds = 5

	digestAnnotationPrefix = "cloudsql.podfitter.dev/"
)

// Compiler holds the installation's settings that plans depend on.
type Compiler struct {
	Image     string
	UserAgent string
	Kinds     workload.Kinds
}

// Follow keeps the catalog equal to the cluster's resources.
func (c Compiler) Follow(cluster *watched.Cluster, catalog *sidecar.Catalog) {
	watched.Follow(cluster, catalog.Table, watched.Source[sidecar.Plan]{
		List:      &cloudsqlv1.AuthProxyWorkloadList{},
		Essential: true,
		Row: func(object client.Object) *sidecar.Plan {
			object.SetManagedFields(nil)
			return c.Compile(object.(*cloudsqlv1.AuthProxyWorkload))
		},
	})
}

// Compile returns the plan for a resource, valid or not. The plan keeps the resource.
func (c Compiler) Compile(resource *cloudsqlv1.AuthProxyWorkload) *sidecar.Plan {
	settings := settingsOf(resource)
	plan := &sidecar.Plan{
		Resource:      resource,
		Title:         cloudsqlv1.Kind + " " + resource.Name,
		Invalid:       c.Validate(resource).ToAggregate(),
		Selector:      c.selector(&resource.Spec.WorkloadSelector),
		Rolls:         resource.Spec.EffectiveRolloutStrategy() == cloudsqlv1.RolloutWorkload,
		ContainerName: dnsLabel(resource.Namespace + "-" + resource.Name),
		Regular:       placement(resource) == placeRegular,
		Revision:      c.revision(resource),
		Digest:        digest(resource),
	}
	if settings.Container != nil {
		planCustom(plan, settings.Container)
		return plan
	}

	plan.NonRootUser = imageUser
	if delay := valueOf(settings.MinSigtermDelay) + valueOf(settings.MaxSigtermDelay); delay > 0 {
		plan.ShutdownSeconds = delay + exitSeconds
	}
	var adminPort *int32
	if settings.AdminServer != nil {
		adminPort = &settings.AdminServer.Port
	}
	plan.Ports = []sidecar.Port{
		port("health checks", valueOf(settings.Telemetry).HTTPPort, firstHealthPort),
		port("admin server", adminPort, firstAdminPort),
	}
	for _, instance := range resource.Spec.Instances {
		if instance.UnixSocketPath == "" {
			plan.Ports = append(plan.Ports, port("instance "+instance.ConnectionString, instance.Port, firstInstancePort))
		} else {
			plan.SharedDirs = appendSocketDir(plan.SharedDirs, resource.Name, instance)
			plan.Sockets = append(plan.Sockets, path.Clean(instance.UnixSocketPath))
		}
	}
	plan.Render = func(ports []int32) (corev1.Container, []sidecar.Variable) {
		return c.render(resource, ports[0], ports[1], ports[2:])
	}
	return plan
}

func settingsOf(resource *cloudsqlv1.AuthProxyWorkload) cloudsqlv1.AuthProxyContainer {
	return valueOf(resource.Spec.AuthProxyContainer)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (c Compiler) selector(spec *cloudsqlv1.WorkloadSelector) *sidecar.Selector {
	kind, readable, err := c.Kinds.Resolve(spec.Kind)
	if err != nil {
		return nil
	}
	selector, _ := sidecar.NewSelector(kind, readable, spec.Name, spec.Selector) // Validate reports the error.
	return selector
}

// The values of sidecar.PlacementAnnotation.
const (
	placeNative  = "native"
	placeRegular = "container"
)

func placement(resource *cloudsqlv1.AuthProxyWorkload) string {
	if value := strings.ToLower(strings.TrimSpace(resource.Annotations[sidecar.PlacementAnnotation])); value != "" {
		return value
	}
	return placeNative
}

// revision is byte for byte what Google's operator writes, so that
// switching in either direction restarts nothing.
func (c Compiler) revision(resource *cloudsqlv1.AuthProxyWorkload) sidecar.Annotation {
	value := strconv.FormatInt(resource.Generation, 10)
	if resource.DeletionTimestamp != nil {
		value += "-deleted-" + resource.DeletionTimestamp.UTC().Format(time.RFC3339)
	}
	value += ","
	if settingsOf(resource).Image == "" {
		value += c.Image
	}
	return sidecar.Annotation{Key: cloudsqlv1.GroupVersion.Group + "/" + resource.Name, Value: value}
}

// digest catches what the generation misses: a resource deleted and created anew, and its placement.
// Running pods carry it, so a change to its input rolls them all.
func digest(resource *cloudsqlv1.AuthProxyWorkload) sidecar.Annotation {
	spec, _ := json.Marshal(resource.Spec) // never fails
	sum := sha256.Sum256(append(spec, placement(resource)...))
	return sidecar.Annotation{Key: digestAnnotationPrefix + resource.Name, Value: hex.EncodeToString(sum[:6])}
}

func port(purpose string, fixed *int32, first int32) sidecar.Port {
	if fixed != nil {
		return sidecar.Port{Purpose: purpose, Number: *fixed}
	}
	return sidecar.Port{Purpose: purpose, Number: first, Movable: true}
}

func appendSocketDir(dirs []sidecar.SharedDir, resourceName string, instance cloudsqlv1.Instance) []sidecar.SharedDir {
	dir := path.Dir(instance.UnixSocketPath)
	if slices.ContainsFunc(dirs, func(d sidecar.SharedDir) bool { return d.Path == dir }) {
		return dirs
	}
	name := resourceName + "-unix-" + instance.ConnectionString
	if slices.ContainsFunc(dirs, func(d sidecar.SharedDir) bool { return d.Volume == dnsLabel(name) }) {
		name += fmt.Sprintf("-%d", len(dirs))
	}
	return append(dirs, sidecar.SharedDir{Volume: dnsLabel(name), Path: dir})
}

func planCustom(plan *sidecar.Plan, container *corev1.Container) {
	for _, declared := range container.Ports {
		claim := sidecar.Port{Purpose: "its container", Number: declared.ContainerPort}
		if (declared.Protocol == "" || declared.Protocol == corev1.ProtocolTCP) && !slices.Contains(plan.Ports, claim) {
			plan.Ports = append(plan.Ports, claim)
		}
	}
	plan.Render = func([]int32) (corev1.Container, []sidecar.Variable) { return *container.DeepCopy(), nil }
}
