package customproxy

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/sidecar"
)

var (
	specPath      = field.NewPath("spec")
	containerPath = specPath.Child("container")
	portsPath     = specPath.Child("ports")
	volumesPath   = specPath.Child("volumes")
	variablesPath = specPath.Child("applicationEnv")
	dirsPath      = specPath.Child("sharedDirectories")
)

// validate lists what is wrong with a spec that fits the CRD's schema.
func validate(spec *podfitterv1.AuthProxySpec) (errs field.ErrorList) {
	container := containerOf(&spec.Container)
	portResolver(func(name string, at *field.Path) int32 {
		if portIndex(spec, name) < 0 {
			errs = append(errs, field.Invalid(at, name, "is not the name of a port in "+portsPath.String()))
		}
		return firstPort
	}).fillIn(container, spec.ApplicationEnv)
	errs = slices.Concat(errs, sidecar.ValidateContainer(container, containerPath), validatePorts(spec.Ports), validateDirs(spec))

	for i, volume := range spec.Volumes {
		errs = append(errs, sidecar.ValidateVolume(volumeOf(volume), volumesPath.Index(i))...)
		sources := []bool{volume.Secret != nil, volume.ConfigMap != nil, volume.Projected != nil, volume.EmptyDir != nil, volume.CSI != nil}
		if len(slices.DeleteFunc(sources, func(set bool) bool { return !set })) != 1 {
			errs = append(errs, field.Required(volumesPath.Index(i), "set exactly one of secret, configMap, projected, emptyDir and csi"))
		}
	}
	for i, variable := range spec.ApplicationEnv {
		at := variablesPath.Index(i).Child("name")
		errs = append(errs, sidecar.InvalidIf(at, variable.Name, validation.IsEnvVarName(variable.Name))...)
		if slices.ContainsFunc(spec.Container.Env, func(own corev1.EnvVar) bool {
			return own.Name == variable.Name && (own.ValueFrom != nil || own.Value != variable.Value)
		}) {
			errs = append(errs, field.Invalid(at, variable.Name, "reaches the proxy too, and "+containerPath.Child("env").String()+" gives it another value"))
		}
	}
	return errs
}

func validatePorts(ports []podfitterv1.Port) (errs field.ErrorList) {
	for i, port := range ports {
		at := portsPath.Index(i)
		errs = append(errs, sidecar.InvalidIf(at.Child("name"), port.Name, validation.IsValidPortName(port.Name))...)
		switch {
		case port.FromApplication != "" && port.Port != 0:
			errs = append(errs, field.Forbidden(at.Child("fromApplication"), "set either port or fromApplication, not both"))
		case port.FromApplication != "":
			errs = append(errs, sidecar.InvalidIf(at.Child("fromApplication"), port.FromApplication, validation.IsValidPortName(port.FromApplication))...)
		case port.Port != 0 && slices.ContainsFunc(ports[:i], func(earlier podfitterv1.Port) bool { return earlier.Port == port.Port }):
			errs = append(errs, field.Duplicate(at.Child("port"), port.Port))
		}
	}
	return errs
}

func validateDirs(spec *podfitterv1.AuthProxySpec) (errs field.ErrorList) {
	for i, dir := range spec.SharedDirectories {
		mountedThere := func(mount corev1.VolumeMount) bool { return path.Clean(mount.MountPath) == path.Clean(dir) }
		switch {
		case !path.IsAbs(dir) || path.Clean(dir) == "/" || dir != strings.TrimSpace(dir):
			errs = append(errs, field.Invalid(dirsPath.Index(i), dir, "must be an absolute path below /, without white space at its end"))
		case slices.ContainsFunc(spec.Container.VolumeMounts, mountedThere):
			errs = append(errs, field.Invalid(dirsPath.Index(i), dir, "is mounted for you; remove it from "+containerPath.Child("volumeMounts").String()))
		}
	}
	return errs
}

func warningsFor(spec *podfitterv1.AuthProxySpec) (warnings []string) {
	for i, volume := range spec.Volumes {
		if !slices.ContainsFunc(spec.Container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
			warnings = append(warnings, volumesPath.Index(i).String()+" has no effect: "+containerPath.Child("volumeMounts").String()+" does not name it")
		}
	}
	return warnings
}
