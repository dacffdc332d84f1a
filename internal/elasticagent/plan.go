package elasticagent

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
)

const (
	enrollmentTokenVariable = "FLEET_ENROLLMENT_TOKEN"
	serviceTokenVariable    = "FLEET_SERVER_SERVICE_TOKEN"
	serverURLVariable       = "FLEET_URL"
	podNameVariable         = "POD_NAME"
)

// Inputs is what was found out for an Agent.
type Inputs struct {
	// Outputs answer to spec.elasticsearchRefs, in order.
	Outputs []elastic.Endpoint
	// Server is the Fleet Server to enroll with, which may be the Agent itself.
	Server ServerAccess
	// Cluster is the Elasticsearch behind that server.
	Cluster ClusterRoots
	Token   elastic.Token
	// ServiceToken is empty if Fleet Server logs in with a password.
	ServiceToken   string
	Config         Settings
	SecureSettings map[string]string
}

// ServerAccess is how an agent connects to Fleet Server.
type ServerAccess struct {
	// URL is empty if there is no server.
	URL string
	// Roots is empty if the system's will do.
	Roots             certs.Bundle
	ClientCertificate bool
}

// ClusterRoots is the CA in an Elasticsearch reference, and where that reference is.
type ClusterRoots struct {
	Namespace, SecretName string
	Roots                 certs.Bundle
}

// Plan is an Agent's pod template, and the Secrets that go with it, certificates aside.
type Plan struct {
	Secrets  map[SecretRole]map[string][]byte
	Template corev1.PodTemplateSpec
}

// planner collects the generated parts of the container.
type planner struct {
	Agent
	secrets map[SecretRole]map[string][]byte
	env     []corev1.EnvVar
	mounts  []Mount
	// systemRoots is a file of CAs for the system's trust store.
	systemRoots string
}

// NeedsServiceToken reports whether podfitter must get a token for Fleet Server to log in to the cluster with.
func (a Agent) NeedsServiceToken(cluster elastic.Endpoint) bool {
	takesPassword := !a.Version().AtLeast(8, 0) && cluster.HasPassword()
	return cluster.ServiceToken == "" && !takesPassword && !a.setsServiceToken()
}

func (a Agent) setsServiceToken() bool {
	return a.SetsVariable(serviceTokenVariable) || a.SetsVariable(serviceTokenVariable+"_PATH")
}

// Plan works out what the pods get. Every secret value reaches them through a Secret.
func (a Agent) Plan(in Inputs) (Plan, error) {
	config, err := a.renderConfig(in)
	if err != nil {
		return Plan{}, fmt.Errorf("rendering the config: %w", err)
	}
	p := &planner{Agent: a, secrets: map[SecretRole]map[string][]byte{}}
	p.store(ConfigSecret, ConfigKey, config)
	p.fromField("NODE_NAME", "spec.nodeName")
	if a.Spec.StatefulSet != nil {
		p.fromField(podNameVariable, "metadata.name")
	}
	p.set("STATE_PATH", statePath)
	if a.InFleet() {
		p.addFleet(in)
	} else {
		p.addOutputs(in.Outputs)
	}
	for _, name := range slices.Sorted(maps.Keys(in.SecureSettings)) {
		if slices.ContainsFunc(p.env, func(v corev1.EnvVar) bool { return v.Name == name }) {
			return Plan{}, fmt.Errorf("secureSettings: podfitter sets %s itself; deliver it under another path", name)
		}
		p.setSecret(name, in.SecureSettings[name])
	}
	return Plan{Secrets: p.secrets, Template: p.template()}, nil
}

func (p *planner) addOutputs(outputs []elastic.Endpoint) {
	for i, output := range outputs {
		mount := p.outputMount(i)
		// Two outputs may name one Secret.
		if len(output.Roots) > 0 && !slices.ContainsFunc(p.mounts, func(other Mount) bool { return other.Path == mount.Path }) {
			p.store(ElasticsearchRootsSecret, outputRootsKey(i), output.Roots.PEM())
			p.mount(mount)
		}
	}
}

func (p *planner) addFleet(in Inputs) {
	if p.readsConfig() {
		p.set("CONFIG_PATH", statePath)
	} else {
		p.set("CONFIG_PATH", homePath)
	}
	if p.Spec.KibanaRef.IsSet() {
		p.set("FLEET_ENROLL", "true")
		p.setSecret(enrollmentTokenVariable, in.Token.Value)
	}
	if len(in.Cluster.Roots) > 0 {
		p.store(ElasticsearchRootsSecret, RootsKey, in.Cluster.Roots.PEM())
		p.systemRoots = p.mount(p.clusterMount(in.Cluster.Namespace, in.Cluster.SecretName)).file(RootsKey)
	}
	if in.Server.URL != "" {
		p.addConnection(in.Server)
	}
	if p.IsServer() {
		p.addServer(in)
	}
}

func (p *planner) addConnection(server ServerAccess) {
	p.set(serverURLVariable, server.URL)
	switch {
	case strings.HasPrefix(server.URL, "http:"):
		if !p.IsServer() {
			p.set("FLEET_INSECURE", "true")
		}
	case p.AuthenticatesClients():
		p.set("FLEET_CA", p.mount(p.ClientTrustMount()).file(RootsKey))
	case len(server.Roots) == 0:
	case p.IsServer():
		p.set("FLEET_CA", p.ServingMount().file(RootsKey))
	default:
		p.store(ServerRootsSecret, RootsKey, server.Roots.PEM())
		p.set("FLEET_CA", p.mount(p.ServerRootsMount()).file(RootsKey))
	}
	if server.ClientCertificate {
		mount := p.mount(p.ClientMount())
		p.set("ELASTIC_AGENT_CERT", mount.file(corev1.TLSCertKey))
		p.set("ELASTIC_AGENT_CERT_KEY", mount.file(corev1.TLSPrivateKeyKey))
	}
}

func (p *planner) addServer(in Inputs) {
	p.set("FLEET_SERVER_ENABLE", "true")
	if p.Spec.KibanaRef.IsSet() {
		p.set("FLEET_SERVER_POLICY_ID", in.Token.PolicyID)
	}
	if p.ServesTLS() {
		mount := p.mount(p.ServingMount())
		p.set("FLEET_SERVER_CERT", mount.file(corev1.TLSCertKey))
		p.set("FLEET_SERVER_CERT_KEY", mount.file(corev1.TLSPrivateKeyKey))
	} else {
		p.set("FLEET_SERVER_INSECURE_HTTP", "true")
		p.set("FLEET_SERVER_HOST", "0.0.0.0")
		p.set("FLEET_SERVER_PORT", strconv.Itoa(ServerPort))
	}
	if p.AuthenticatesClients() {
		p.set("FLEET_SERVER_CLIENT_AUTH", "required")
	}
	if len(in.Outputs) == 0 {
		return
	}
	cluster := in.Outputs[0]
	p.set("FLEET_SERVER_ELASTICSEARCH_HOST", cluster.URL)
	if p.systemRoots != "" {
		p.set("FLEET_SERVER_ELASTICSEARCH_CA", p.systemRoots)
	}
	switch {
	case p.setsServiceToken():
	case in.ServiceToken != "":
		p.setSecret(serviceTokenVariable, in.ServiceToken)
	default:
		p.setSecret("FLEET_SERVER_ELASTICSEARCH_USERNAME", cluster.Username)
		p.setSecret("FLEET_SERVER_ELASTICSEARCH_PASSWORD", cluster.Password)
	}
}

func (p *planner) store(role SecretRole, key string, value []byte) {
	if p.secrets[role] == nil {
		p.secrets[role] = map[string][]byte{}
	}
	p.secrets[role][key] = value
}

func (p *planner) mount(m Mount) Mount {
	p.mounts = append(p.mounts, m)
	return m
}

// add leaves a variable to the user's template if that has it.
func (p *planner) add(variable corev1.EnvVar) bool {
	if p.SetsVariable(variable.Name) {
		return false
	}
	p.env = append(p.env, variable)
	return true
}

func (p *planner) set(name, value string) { p.add(plainVariable(name, value)) }

// plainVariable escapes the value, in which the kubelet would expand $(NAME).
func plainVariable(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")}
}

func (p *planner) fromField(name, path string) {
	p.add(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}})
}

func (p *planner) setSecret(name, value string) {
	secret := corev1.LocalObjectReference{Name: p.SecretName(VariablesSecret)}
	if p.add(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: secret, Key: name}}}) {
		p.store(VariablesSecret, name, []byte(value))
	}
}
