package elasticagent

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
)

var (
	specPath    = field.NewPath("spec")
	tlsPath     = specPath.Child("http", "tls")
	spaceSyntax = regexp.MustCompile(`^[a-z0-9_-]*$`)
)

type problems struct{ field.ErrorList }

func (p *problems) forbid(broken bool, path *field.Path, why string) {
	if broken {
		p.ErrorList = append(p.ErrorList, field.Forbidden(path, why))
	}
}

// check skips a value that is not set.
func (p *problems) check(path *field.Path, value string, rule func(string) []string) {
	if faults := rule(value); value != "" && len(faults) > 0 {
		p.ErrorList = append(p.ErrorList, field.Invalid(path, value, faults[0]))
	}
}

// Validate lists why the Agent cannot be run.
func (a Agent) Validate() field.ErrorList {
	version, err := elastic.ParseVersion(a.Spec.Version)
	if err != nil {
		return field.ErrorList{field.Invalid(specPath.Child("version"), a.Spec.Version, err.Error())}
	}
	var p problems
	name := field.NewPath("metadata", "name")
	p.forbid(len(a.Name) > MaxNameLength, name, fmt.Sprintf("may have at most %d characters", MaxNameLength))
	if a.IsServer() {
		p.check(name, a.Name, validation.IsDNS1035Label) // It starts the Service's name.
	}
	p.forbid(!version.AtLeast(7, 10) || version.AtLeast(10, 0), specPath.Child("version"), "versions from 7.10 to 9.x are supported")
	p.forbid(a.InFleet() && !version.AtLeast(7, 14), specPath.Child("mode"), "fleet needs version 7.14 or later")
	a.validateWorkload(&p)
	a.validateConfig(&p)
	a.validateMode(&p)
	a.validateReferences(&p)
	a.validateHTTP(&p)
	return p.ErrorList
}

func (a Agent) validateWorkload(p *problems) {
	kinds := slices.DeleteFunc([]bool{a.Spec.DaemonSet != nil, a.Spec.Deployment != nil, a.Spec.StatefulSet != nil}, func(set bool) bool { return !set })
	p.forbid(len(kinds) != 1, specPath, "set exactly one of daemonSet, deployment and statefulSet")
	p.forbid(a.surges() && a.hasStateVolume() && !a.replaces(stateMount), specPath.Child("daemonSet", "updateStrategy", "rollingUpdate", "maxSurge"),
		"two pods on a node would share one state directory; set it to 0, or replace the volume "+stateMount.Volume+" with an emptyDir")
	for _, amounts := range []corev1.ResourceList{a.Spec.Resources.Requests, a.Spec.Resources.Limits} {
		for name := range amounts {
			p.forbid(name != corev1.ResourceCPU && name != corev1.ResourceMemory, specPath.Child("resources"), "takes only cpu and memory; set others in the podTemplate")
		}
	}
}

func (a Agent) surges() bool {
	if a.Spec.DaemonSet == nil || a.Spec.DaemonSet.UpdateStrategy.RollingUpdate == nil {
		return false
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(a.Spec.DaemonSet.UpdateStrategy.RollingUpdate.MaxSurge, 1, true)
	return surge > 0
}

// ConfigRefName is empty if the config is not in a Secret.
func (a Agent) ConfigRefName() string {
	if a.Spec.ConfigRef == nil {
		return ""
	}
	return a.Spec.ConfigRef.SecretName
}

func (a Agent) validateConfig(p *problems) {
	inline, referenced := a.Spec.Config != nil, a.ConfigRefName() != ""
	p.forbid(inline && referenced, specPath.Child("configRef"), "set config or configRef, not both")
	p.forbid((inline || referenced) && !a.readsConfig(), specPath.Child("config"), "fleet mode reads config and configRef only from version 8.13")
	p.check(specPath.Child("configRef", "secretName"), a.ConfigRefName(), validation.IsDNS1123Subdomain)
	if _, err := a.InlineConfig(); err != nil {
		p.forbid(true, specPath.Child("config"), err.Error())
	}
	for i, source := range a.Spec.SecureSettings {
		path := specPath.Child("secureSettings").Index(i)
		p.forbid(source.SecretName == "", path.Child("secretName"), "must be set")
		p.check(path.Child("secretName"), source.SecretName, validation.IsDNS1123Subdomain)
		for j, entry := range source.Entries {
			p.check(path.Child("entries").Index(j), cmp.Or(entry.Path, entry.Key), validation.IsEnvVarName)
		}
	}
}

func (a Agent) validateMode(p *problems) {
	const needsFleet = "needs mode: fleet"
	spec, outputs := &a.Spec, specPath.Child("elasticsearchRefs")
	p.forbid(!a.InFleet() && spec.KibanaRef.IsSet(), specPath.Child("kibanaRef"), needsFleet)
	p.forbid(!a.InFleet() && spec.FleetServerRef.IsSet(), specPath.Child("fleetServerRef"), needsFleet)
	p.forbid(!a.InFleet() && spec.FleetServerEnabled, specPath.Child("fleetServerEnabled"), needsFleet)
	p.forbid(spec.FleetServerEnabled && spec.FleetServerRef.IsSet(), specPath.Child("fleetServerRef"), "a Fleet Server enrolls with itself")
	p.forbid(a.IsServer() && len(spec.ElasticsearchRefs) > 1, outputs, "a Fleet Server takes one")
	p.forbid(a.InFleet() && !a.IsServer() && len(spec.ElasticsearchRefs) > 0, outputs, "in fleet mode the policy sets the outputs; only a Fleet Server takes a reference")
	p.forbid(!spaceSyntax.MatchString(a.Space()), specPath.Child("spaceID"), "must be a space's ID, made of letters, digits, - and _")
}

func (a Agent) validateReferences(p *problems) {
	validateReference(p, specPath.Child("kibanaRef"), a.Spec.KibanaRef)
	validateReference(p, specPath.Child("fleetServerRef"), a.Spec.FleetServerRef)
	p.check(specPath.Child("serviceAccountName"), a.Spec.ServiceAccountName, validation.IsDNS1123Subdomain)
	var names []string
	for i, output := range a.Spec.ElasticsearchRefs {
		path := specPath.Child("elasticsearchRefs").Index(i)
		validateReference(p, path, output.Reference)
		p.forbid(!output.IsSet(), path, "set secretName")
		p.forbid(len(a.Spec.ElasticsearchRefs) > 1 && output.OutputName == "", path.Child("outputName"), "each of several outputs needs a name")
		p.forbid(slices.Contains(names, outputName(output)), path.Child("outputName"), "another output has this name")
		p.forbid(strings.Contains(output.OutputName, "."), path.Child("outputName"), "the agent would read a dot as nesting")
		names = append(names, outputName(output))
	}
}

func validateReference(p *problems, path *field.Path, ref agentv1.Reference) {
	p.forbid(ref.Name != "" && ref.SecretName != "", path, "set name or secretName, not both")
	p.forbid(ref.Name == "" && ref.Namespace+ref.ServiceName+ref.ClientCertificateSecretName != "", path,
		"namespace, serviceName and clientCertificateSecretName need name")
	p.check(path.Child("name"), ref.Name, validation.IsDNS1123Subdomain)
	p.check(path.Child("secretName"), ref.SecretName, validation.IsDNS1123Subdomain)
	p.check(path.Child("namespace"), ref.Namespace, validation.IsDNS1123Label)
	p.check(path.Child("serviceName"), ref.ServiceName, validation.IsDNS1123Label)
	p.check(path.Child("clientCertificateSecretName"), ref.ClientCertificateSecretName, validation.IsDNS1123Subdomain)
}

func (a Agent) validateHTTP(p *problems) {
	tls := a.Spec.HTTP.TLS
	p.forbid(!a.Spec.FleetServerEnabled && !equality.Semantic.DeepEqual(a.Spec.HTTP, agentv1.HTTP{}), specPath.Child("http"), "needs fleetServerEnabled")
	authentication := tlsPath.Child("client", "authentication")
	p.forbid(tls.Client.Authentication && !tls.Enabled(), authentication, "needs TLS")
	p.forbid(tls.Client.Authentication && !a.CanPresentCertificate(), authentication, "needs version "+ClientCertificateVersions)
	p.check(tlsPath.Child("certificate", "secretName"), tls.Certificate.SecretName, validation.IsDNS1123Subdomain)
	for i, name := range tls.SelfSignedCertificate.SubjectAltNames {
		path := tlsPath.Child("selfSignedCertificate", "subjectAltNames").Index(i)
		p.check(path.Child("dns"), strings.TrimPrefix(hostName(name.DNS), "*."), validation.IsDNS1123Subdomain)
		p.forbid(name.IP != "" && net.ParseIP(hostName(name.IP)) == nil, path.Child("ip"), "is not an IP address")
	}
	if a.IsServer() {
		if _, err := a.URL(a.Service()); err != nil {
			p.forbid(true, specPath.Child("http", "service", "spec", "ports"), err.Error())
		}
	}
	issuerPath := field.NewPath("metadata", "annotations").Key(agentv1.IssuerAnnotation)
	issuer, err := a.Issuer()
	if err != nil {
		p.forbid(true, issuerPath, err.Error())
	}
	p.forbid(issuer != nil && tls.Certificate.SecretName != "", issuerPath, "set an issuer or http.tls.certificate, not both")
}

// ClientCertificateVersions describes the versions that CanPresentCertificate accepts.
const ClientCertificateVersions = "8.19.19, 9.3.8, 9.4.4 or a later patch of those, or 9.5 or later"

// CanPresentCertificate reports whether the agent's version handles a client certificate.
func (a Agent) CanPresentCertificate() bool {
	v := a.Version()
	patched := func(major, minor, patch int) bool { return v.Major == major && v.Minor == minor && v.Patch >= patch }
	return v.AtLeast(9, 5) || patched(9, 4, 4) || patched(9, 3, 8) || patched(8, 19, 19)
}

// ValidateChange lists what may not change between an earlier state of the Agent and this one.
func (a Agent) ValidateChange(old Agent) field.ErrorList {
	var p problems
	p.forbid(a.Version().Compare(old.Version()) < 0 && len(old.Validate()) == 0 && !a.flag(agentv1.AllowDowngradeAnnotation, false), specPath.Child("version"),
		fmt.Sprintf(`an older agent may not read the state of %s; to go ahead, annotate the Agent with %s="true"`, old.Version(), agentv1.AllowDowngradeAnnotation))
	if before, after := old.Spec.StatefulSet, a.Spec.StatefulSet; before != nil && after != nil {
		const fixed = "cannot change in a StatefulSet; switch to a deployment and back, or recreate the Agent"
		path := specPath.Child("statefulSet")
		p.forbid(!equality.Semantic.DeepEqual(before.VolumeClaimTemplates, after.VolumeClaimTemplates), path.Child("volumeClaimTemplates"), fixed)
		p.forbid(before.ServiceName != after.ServiceName, path.Child("serviceName"), fixed)
		p.forbid(managementPolicy(before) != managementPolicy(after), path.Child("podManagementPolicy"), fixed)
	}
	return p.ErrorList
}

func managementPolicy(spec *agentv1.StatefulSet) appsv1.PodManagementPolicyType {
	return cmp.Or(spec.PodManagementPolicy, appsv1.ParallelPodManagement)
}
