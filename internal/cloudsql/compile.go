// Package cloudsql turns an AuthProxyWorkload into a plan for the Cloud SQL Auth Proxy.
package cloudsql

import (
	"cmp"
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// noRollouts ends the digest annotation of a resource whose rolloutStrategy is None.
	noRollouts = ",None"
)

// Compiler holds the installation's settings that plans depend on.
type Compiler struct {
	Image     string
	UserAgent string
	Kinds     workload.Kinds
}

// Follow keeps the catalog equal to the cluster's resources.
func (c Compiler) Follow(cluster *watched.Cluster, catalog *sidecar.Catalog) {
	catalog.Trace = trace
	watched.Follow(cluster, catalog.Limits, watched.Source[sidecar.DefaultLimits]{List: &corev1.LimitRangeList{}, Row: sidecar.DefaultLimitsOf})
	watched.Follow(cluster, catalog.Table, watched.Source[sidecar.Plan]{
		List: &cloudsqlv1.AuthProxyWorkloadList{},
		Need: watched.Always,
		Row: func(object client.Object) *sidecar.Plan {
			object.SetManagedFields(nil)
			return c.Compile(object.(*cloudsqlv1.AuthProxyWorkload))
		},
	})
}

// Compile returns the plan for a resource, valid or not. The plan keeps the resource.
func (c Compiler) Compile(resource *cloudsqlv1.AuthProxyWorkload) *sidecar.Plan {
	settings := settingsOf(resource)
	plan := planFor(resource, resource.Spec.EffectiveRolloutStrategy() == cloudsqlv1.RolloutWorkload)
	plan.Invalid, plan.Selector = c.Validate(resource).ToAggregate(), c.selector(&resource.Spec.WorkloadSelector)
	plan.Regular, plan.Revision, plan.Digest = placement(resource) == placeRegular, c.revision(resource), digest(resource)
	if settings.Container != nil {
		planCustom(plan, settings.Container)
		return plan
	}

	plan.NonRootUser = imageUser
	plan.Size, plan.DefaultSize = *cmp.Or(settings.Resources, &defaultResources), settings.Resources == nil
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

func planFor(resource *cloudsqlv1.AuthProxyWorkload, rolls bool) *sidecar.Plan {
	return &sidecar.Plan{
		Resource: resource, Title: cloudsqlv1.Kind + " " + resource.Name,
		ContainerName: dnsLabel(resource.Namespace + "-" + resource.Name), Rolls: rolls,
	}
}

// trace recovers from a pod's digest annotation what is needed to take the proxy out again.
func trace(namespace, key, value string) *sidecar.Plan {
	name, ours := strings.CutPrefix(key, digestAnnotationPrefix)
	if !ours {
		return nil
	}
	gone := &cloudsqlv1.AuthProxyWorkload{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, DeletionTimestamp: &metav1.Time{}}}
	return planFor(gone, !strings.HasSuffix(value, noRollouts))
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

// revision is byte for byte what Google's operator writes, so that taking over restarts nothing.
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
	value := hex.EncodeToString(sum[:6])
	if resource.Spec.EffectiveRolloutStrategy() == cloudsqlv1.RolloutNone {
		value += noRollouts
	}
	return sidecar.Annotation{Key: digestAnnotationPrefix + resource.Name, Value: value}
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
	plan.Size = container.Resources
	for _, declared := range container.Ports {
		claim := sidecar.Port{Purpose: "its container", Number: declared.ContainerPort}
		if (declared.Protocol == "" || declared.Protocol == corev1.ProtocolTCP) && !slices.Contains(plan.Ports, claim) {
			plan.Ports = append(plan.Ports, claim)
		}
	}
	plan.Render = func([]int32) (corev1.Container, []sidecar.Variable) { return *container.DeepCopy(), nil }
}
