// Package customproxy turns an AuthProxy into a plan for whatever proxy it describes.
package customproxy

import (
	"cmp"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

const (
	namePrefix = "proxy-"
	firstPort  = 5000
)

// Compiler holds the installation's settings that plans depend on.
type Compiler struct {
	Kinds workload.Kinds
	// FollowsConfig is false while podfitter cannot read ConfigMaps and Secrets.
	FollowsConfig bool
}

// Kind is the front end for AuthProxies. They need no finalizer, since every pod names the resources that it has proxies of.
func (c Compiler) Kind() *sidecar.Kind {
	kind := &sidecar.Kind{
		GroupVersionKind: podfitterv1.GroupVersion.WithKind(podfitterv1.Kind), Plural: "authproxies",
		New:              func() sidecar.Resource { return &podfitterv1.AuthProxy{} },
		List:             &podfitterv1.AuthProxyList{},
		AnnotationPrefix: "authproxy.podfitter.dev/",
		StrategyPath:     specPath.Child("rolloutStrategy"),
		ContainerName:    func(_, name string) string { return sidecar.Name(namePrefix, name) },
	}
	kind.Compile = func(object sidecar.Resource) *sidecar.Plan {
		resource := object.(*podfitterv1.AuthProxy)
		plan := sidecar.NewPlan(kind, resource, resource.Spec, c.Kinds)
		plan.Invalid, plan.Warnings = append(plan.Invalid, validate(&resource.Spec)...), append(plan.Warnings, warningsFor(&resource.Spec)...)
		c.describe(plan, resource)
		return plan
	}
	return kind
}

func (c Compiler) describe(plan *sidecar.Plan, resource *podfitterv1.AuthProxy) {
	spec := &resource.Spec
	plan.Size, plan.AvoidsRoot = spec.Container.Resources, true
	for _, port := range spec.Ports {
		claim := sidecar.Port{Purpose: "port " + port.Name, FromApplication: port.FromApplication}
		if port.FromApplication == "" {
			claim.Name, claim.Number, claim.Movable = port.Name, cmp.Or(port.Port, firstPort), port.Port == 0
		}
		plan.Ports = append(plan.Ports, claim)
	}
	for _, dir := range spec.SharedDirectories {
		dir = path.Clean(dir)
		plan.SharedDirs = append(plan.SharedDirs, sidecar.SharedDir{Volume: volumeName(resource, dir), Path: dir})
	}

	container := containerOf(&spec.Container)
	var reads podview.Spec
	for _, given := range spec.Volumes {
		volume := volumeOf(given)
		volume.Name = volumeName(resource, given.Name)
		plan.Volumes = append(plan.Volumes, podview.EncodeVolume(volume))
		reads.Volumes = append(reads.Volumes, plan.Volumes[len(plan.Volumes)-1].View)
	}
	for i, mount := range container.VolumeMounts {
		if slices.ContainsFunc(spec.Volumes, func(volume podfitterv1.Volume) bool { return volume.Name == mount.Name }) {
			container.VolumeMounts[i].Name = volumeName(resource, mount.Name)
		}
	}
	plan.Render = func(numbers []int32) (corev1.Container, []sidecar.Variable) {
		return render(spec, container.DeepCopy(), numbers)
	}

	reads.Containers = []podview.Container{podview.Encode(container).View}
	if config := confighash.RefsOf(&reads); plan.Rolls && c.FollowsConfig {
		plan.Config = config
	} else if plan.Rolls && len(config) > 0 {
		plan.Warnings = append(plan.Warnings, "the config-hash feature is off, so a change to "+config[0].String()+" replaces no pod")
	}
}

// volumeName ends in a checksum, because of the slash, and so is unlike any of the pod's own.
func volumeName(resource *podfitterv1.AuthProxy, name string) string {
	return sidecar.Name(namePrefix, resource.Name+"/"+name)
}

func containerOf(given *podfitterv1.Container) *corev1.Container {
	c := given.DeepCopy()
	return &corev1.Container{
		Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Command: c.Command, Args: c.Args, WorkingDir: c.WorkingDir,
		Env: c.Env, EnvFrom: c.EnvFrom, Resources: c.Resources, VolumeMounts: c.VolumeMounts,
		StartupProbe: c.StartupProbe, LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, Lifecycle: c.Lifecycle,
		SecurityContext: sidecar.SecurityContext(c.SecurityContext),
	}
}

func volumeOf(v podfitterv1.Volume) *corev1.Volume {
	return &corev1.Volume{
		Name:   v.Name,
		Secret: v.Secret, ConfigMap: v.ConfigMap, Projected: v.Projected, EmptyDir: v.EmptyDir, CSI: v.CSI,
	}
}
