// Package cloudsql turns an AuthProxyWorkload into a plan for the Cloud SQL Auth Proxy.
package cloudsql

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// DefaultImage is that of Google's operator 1.8.1. Changing it rolls every workload that does not pin an image.
const DefaultImage = "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.24.1"

const (
	firstHealthPort   = 9801
	firstAdminPort    = 9091
	firstInstancePort = 5000

	// exitSeconds is added to the proxy's own delays, so that it exits before it is killed.
	exitSeconds = 5
)

// Compiler holds the installation's settings that plans depend on.
type Compiler struct {
	Image     string
	UserAgent string
	Kinds     workload.Kinds
}

// Kind is the front end for AuthProxyWorkloads.
func (c Compiler) Kind() *sidecar.Kind {
	kind := &sidecar.Kind{
		GroupVersionKind: cloudsqlv1.GroupVersion.WithKind(cloudsqlv1.Kind), Plural: "authproxyworkloads",
		New:              func() sidecar.Resource { return &cloudsqlv1.AuthProxyWorkload{} },
		List:             &cloudsqlv1.AuthProxyWorkloadList{},
		Finalizer:        cloudsqlv1.Finalizer,
		AnnotationPrefix: "cloudsql.podfitter.dev/",
		StrategyPath:     settingsPath.Child("rolloutStrategy"),
		ContainerName:    func(namespace, name string) string { return dnsLabel(namespace + "-" + name) },
	}
	kind.Compile = func(object sidecar.Resource) *sidecar.Plan {
		resource := object.(*cloudsqlv1.AuthProxyWorkload)
		plan := sidecar.NewPlan(kind, resource, resource.Spec, c.Kinds)
		plan.Invalid, plan.Warnings = append(plan.Invalid, validate(resource)...), append(plan.Warnings, warningsFor(resource)...)
		c.describe(plan, resource)
		return plan
	}
	return kind
}

func (c Compiler) describe(plan *sidecar.Plan, resource *cloudsqlv1.AuthProxyWorkload) {
	settings := settingsOf(resource)
	plan.Revision = c.revision(resource)
	if settings.Container != nil {
		planCustom(plan, settings.Container)
		return
	}

	plan.AvoidsRoot = true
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
}

func dnsLabel(text string) string { return sidecar.Name("csql-", text) }

func settingsOf(resource *cloudsqlv1.AuthProxyWorkload) cloudsqlv1.AuthProxyContainer {
	return valueOf(resource.Spec.AuthProxyContainer)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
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
