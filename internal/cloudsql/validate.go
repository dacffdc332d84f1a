package cloudsql

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/sidecar"
)

const (
	// MaxInstances keeps a pod's variables, which every container gets, within reason.
	MaxInstances = 500
	// maxSocketPath is what fits a sockaddr_un on Linux.
	maxSocketPath = 107
)

var (
	specPath      = field.NewPath("spec")
	instancesPath = specPath.Child("instances")
	settingsPath  = specPath.Child("authProxyContainer")

	// Nothing that this allows can start a flag, a query or a variable in the proxy's argument.
	connectionName = regexp.MustCompile(`^[[:alnum:]][\w.-]*(:[\w.-]+){2,3}$`)
	domainName     = regexp.MustCompile(`^\w[\w-]*(\.\w[\w-]*)+\.?$`)
)

// validate lists what is wrong with a resource. It repeats the CRD's rules, because
// the installed CRD may be Google's and older resources may never have met them.
func validate(resource *cloudsqlv1.AuthProxyWorkload) (errs field.ErrorList) {
	switch count := len(resource.Spec.Instances); {
	case count == 0:
		return append(errs, field.Required(instancesPath, "list at least one database instance"))
	case count > MaxInstances:
		return append(errs, field.TooMany(instancesPath, count, MaxInstances))
	}
	for i := range resource.Spec.Instances {
		errs = append(errs, validateInstance(&resource.Spec.Instances[i], instancesPath.Index(i))...)
	}
	settings := settingsOf(resource)
	errs = append(errs, validateSettings(&settings)...)
	if settings.Container == nil {
		errs = append(errs, validateDistinct(resource.Spec.Instances, &settings)...)
	}
	return errs
}

func validateInstance(instance *cloudsqlv1.Instance, at *field.Path) (errs field.ErrorList) {
	if name := instance.ConnectionString; !connectionName.MatchString(name) && !domainName.MatchString(name) {
		errs = append(errs, field.Invalid(at.Child("connectionString"), name, "must be [domain:]project:region:instance or a DNS name, without spaces"))
	}
	errs = append(errs, validatePort(instance.Port, at.Child("port"))...)
	for _, variable := range variablesOf(instance, at) {
		errs = append(errs, sidecar.InvalidIf(variable.at, variable.name, validation.IsEnvVarName(variable.name))...)
	}
	if instance.PrivateIP != nil && instance.PSC != nil {
		errs = append(errs, field.Forbidden(at.Child("psc"), "the proxy refuses privateIP and psc together, even if one is false; remove one"))
	}

	socket, tcp := instance.UnixSocketPath, instance.Port != nil || instance.PortEnvName != ""
	invalidSocket := func(problem string) field.ErrorList {
		return append(errs, field.Invalid(at.Child("unixSocketPath"), socket, problem))
	}
	switch {
	case socket == "" && !tcp:
		return append(errs, field.Required(at, "set port, portEnvName or unixSocketPath"))
	case socket == "":
		return errs
	case tcp:
		return invalidSocket("cannot be combined with port or portEnvName")
	case !path.IsAbs(socket):
		return invalidSocket("must be an absolute path")
	case path.Dir(socket) == "/":
		return invalidSocket("must be inside a directory, such as /csql" + socket + ", because a volume is mounted on its parent")
	case socket != strings.TrimSpace(socket) || strings.ContainsRune(socket, 0):
		return invalidSocket("must not end in white space or hold a zero byte")
	case len(socket) > maxSocketPath:
		return invalidSocket(fmt.Sprintf("must be at most %d bytes, the limit for a Unix socket", maxSocketPath))
	}
	return errs
}

type namedVariable struct {
	name string
	at   *field.Path
	// value stands for what the variable will hold. It is empty if the variable is not set.
	value string
}

func variablesOf(instance *cloudsqlv1.Instance, at *field.Path) []namedVariable {
	host, port := "127.0.0.1", "the port of "+at.String()
	if instance.UnixSocketPath != "" {
		host, port = "", ""
	}
	return slices.DeleteFunc([]namedVariable{
		{instance.HostEnvName, at.Child("hostEnvName"), host},
		{instance.PortEnvName, at.Child("portEnvName"), port},
		{instance.UnixSocketPathEnvName, at.Child("unixSocketPathEnvName"), instance.UnixSocketPath},
	}, func(variable namedVariable) bool { return variable.name == "" })
}

func validatePort(port *int32, at *field.Path) field.ErrorList {
	if port == nil {
		return nil
	}
	return sidecar.InvalidIf(at, *port, validation.IsValidPortNum(int(*port)))
}

// validateDistinct finds conflicts within the resource, which would have every pod refused.
func validateDistinct(instances []cloudsqlv1.Instance, settings *cloudsqlv1.AuthProxyContainer) (errs field.ErrorList) {
	listeners := map[string]*field.Path{}
	listen := func(address string, at *field.Path) {
		if first := listeners[address]; first != nil {
			errs = append(errs, field.Invalid(at, address, "is also used by "+first.String()))
		}
		listeners[address] = at
	}
	if port := valueOf(settings.Telemetry).HTTPPort; port != nil {
		listen(fmt.Sprint(*port), settingsPath.Child("telemetry", "httpPort"))
	}
	if settings.AdminServer != nil {
		listen(fmt.Sprint(settings.AdminServer.Port), settingsPath.Child("adminServer", "port"))
	}
	variables := map[string]namedVariable{}
	for i := range instances {
		instance, at := &instances[i], instancesPath.Index(i)
		if instance.UnixSocketPath != "" {
			listen(path.Clean(instance.UnixSocketPath), at.Child("unixSocketPath"))
		} else if instance.Port != nil {
			listen(fmt.Sprint(*instance.Port), at.Child("port"))
		}
		for _, variable := range variablesOf(instance, at) {
			if variable.value == "" {
				continue
			}
			if first, set := variables[variable.name]; set && first.value != variable.value {
				errs = append(errs, field.Invalid(variable.at, variable.name, "is given another value by "+first.at.String()))
			}
			variables[variable.name] = variable
		}
	}
	return errs
}

func validateSettings(settings *cloudsqlv1.AuthProxyContainer) (errs field.ErrorList) {
	inRange := func(name string, value *int64, limit int64) {
		if value != nil && (*value < 0 || *value > limit) {
			errs = append(errs, field.Invalid(settingsPath.Child(name), *value, fmt.Sprintf("must be between 0 and %d", limit)))
		}
	}
	inRange("maxConnections", settings.MaxConnections, math.MaxInt64)
	inRange("maxSigtermDelay", settings.MaxSigtermDelay, math.MaxInt32)
	inRange("minSigtermDelay", settings.MinSigtermDelay, math.MaxInt32)
	errs = append(errs, validatePort(valueOf(settings.Telemetry).HTTPPort, settingsPath.Child("telemetry", "httpPort"))...)

	if admin := settings.AdminServer; admin != nil {
		at, known := settingsPath.Child("adminServer"), []cloudsqlv1.AdminAPI{cloudsqlv1.AdminAPIDebug, cloudsqlv1.AdminAPIQuit}
		errs = append(errs, validatePort(&admin.Port, at.Child("port"))...)
		if len(admin.EnableAPIs) == 0 {
			errs = append(errs, field.Required(at.Child("enableAPIs"), "list Debug, QuitQuitQuit or both"))
		}
		for i, api := range admin.EnableAPIs {
			if !slices.Contains(known, api) {
				errs = append(errs, field.NotSupported(at.Child("enableAPIs").Index(i), api, known))
			}
		}
	}
	if settings.Container != nil {
		return append(errs, sidecar.ValidateContainer(settings.Container, settingsPath.Child("container"))...)
	}
	return append(errs, sidecar.ValidateOverrides(settings.Image, settings.Resources, settings.SecurityContext, settingsPath)...)
}
