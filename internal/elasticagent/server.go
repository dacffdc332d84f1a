package elasticagent

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

// ServerKey locates the Agent that fleetServerRef names. Its Name is empty if there is none.
func (a Agent) ServerKey() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(a.Spec.FleetServerRef.Namespace, a.Namespace), Name: a.Spec.FleetServerRef.Name}
}

// AccountName is the ServiceAccount whose access to that Agent is checked.
func (a Agent) AccountName() string { return cmp.Or(a.Spec.ServiceAccountName, "default") }

// SetsServerURL reports whether the user's template says where Fleet Server is.
func (a Agent) SetsServerURL() bool { return a.SetsVariable(serverURLVariable) }

func (a Agent) scheme() string {
	if a.ServesTLS() {
		return "https"
	}
	return "http"
}

// Service is Fleet Server's.
func (a Agent) Service() *corev1.Service {
	template := &a.Spec.HTTP.Service
	service := &corev1.Service{
		APIVersion: "v1", Kind: "Service", ObjectMeta: a.Child(a.ServiceName()), Spec: *template.Spec.DeepCopy(),
	}
	inherited := a.inherit(template.Metadata)
	service.Labels, service.Annotations = inherited.Labels, inherited.Annotations
	if len(service.Spec.Selector) == 0 {
		service.Spec.Selector = a.Identity()
	}
	if len(service.Spec.Ports) == 0 {
		service.Spec.Ports = []corev1.ServicePort{{Name: a.scheme(), Port: ServerPort}}
	}
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
	}
	return service
}

// URL is where agents reach this Fleet Server through the given Service.
func (a Agent) URL(service *corev1.Service) (string, error) {
	ports := service.Spec.Ports
	i := slices.IndexFunc(ports, func(port corev1.ServicePort) bool { return port.Name == a.scheme() })
	if i < 0 && len(ports) != 1 {
		return "", fmt.Errorf("name one port of Service %s %q", service.Name, a.scheme())
	}
	return fmt.Sprintf("%s://%s:%d", a.scheme(), ServiceHost(service), ports[max(i, 0)].Port), nil
}

// ServiceHost is the name by which pods in any namespace find a Service.
func ServiceHost(service *corev1.Service) string {
	return service.Name + "." + service.Namespace + ".svc"
}

// CommonName is the subject of Fleet Server's certificate.
func (a Agent) CommonName() string { return a.ServiceName() + "." + a.Namespace + ".agent.local" }

// Hosts lists, sorted, the names and addresses that Fleet Server's certificate is for.
func (a Agent) Hosts(live *corev1.Service) []string {
	hosts := []string{a.CommonName(), live.Name, live.Name + "." + live.Namespace, ServiceHost(live), "*." + ServiceHost(live)}
	hosts = append(hosts, live.Spec.ExternalIPs...)
	for _, ingress := range live.Status.LoadBalancer.Ingress {
		hosts = append(hosts, ingress.IP, ingress.Hostname)
	}
	for _, name := range a.Spec.HTTP.TLS.SelfSignedCertificate.SubjectAltNames {
		hosts = append(hosts, name.DNS, name.IP)
	}
	for i := range hosts {
		hosts[i] = hostName(hosts[i])
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" })
}

// hostName spells a name or address the way that it is read back from a certificate.
func hostName(text string) string {
	text = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), ".")
	if ip := net.ParseIP(text); ip != nil {
		return ip.String()
	}
	return text
}

// ForeignHost returns one of the hosts that names a Service of another namespace. A CA
// that tenants share must not sign it, or one could pass for another, or for the webhook.
func (a Agent) ForeignHost(hosts []string) (string, bool) {
	for _, host := range hosts {
		labels := strings.Split(host, ".")
		i := slices.Index(labels[1:], "svc")
		if inCluster := strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".local"); inCluster && i >= 0 && labels[i] != a.Namespace {
			return host, true
		}
	}
	return "", false
}

// Issuer is nil unless cert-manager is to issue the certificate.
func (a Agent) Issuer() (*cmmeta.IssuerReference, error) {
	text := strings.TrimSpace(a.Annotations[agentv1.IssuerAnnotation])
	if text == "" {
		return nil, nil
	}
	kind, name, qualified := strings.Cut(text, "/")
	if !qualified {
		kind, name = "Issuer", text
	}
	kind, group, external := strings.Cut(strings.TrimSpace(kind), ".")
	issuer := &cmmeta.IssuerReference{Kind: kind, Group: group, Name: strings.TrimSpace(name)}
	if !external || group == "cert-manager.io" {
		issuer.Kind, issuer.Group = map[string]string{"issuer": "Issuer", "clusterissuer": "ClusterIssuer"}[strings.ToLower(kind)], "cert-manager.io"
	}
	if issuer.Kind == "" || len(validation.IsDNS1123Subdomain(issuer.Name))+len(validation.IsDNS1123Subdomain(issuer.Group)) > 0 {
		return nil, errors.New("write NAME, ClusterIssuer/NAME or, for an external issuer, KIND.GROUP/NAME")
	}
	return issuer, nil
}
