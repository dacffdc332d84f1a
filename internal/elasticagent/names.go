package elasticagent

const (
	// ContainerName is the agent's container.
	ContainerName = "agent"
	// MaxNameLength leaves room for the suffixes of a workload's pods and revisions.
	MaxNameLength = 36
	// ServerPort is where Fleet Server listens.
	ServerPort = 8220
)

// Keys of Secrets.
const (
	ConfigKey    = "elastic-agent.yml"
	ConfigRefKey = "agent.yml"
	RootsKey     = "ca.crt"
)

// SecretRole is the purpose of one of an Agent's Secrets, and the end of its name.
type SecretRole string

// The roles.
const (
	ConfigSecret    SecretRole = "config"
	VariablesSecret SecretRole = "envvars"
	// ElasticsearchRootsSecret and ServerRootsSecret are copies that hold nothing but CA certificates.
	ElasticsearchRootsSecret SecretRole = "es-ca"
	ServerRootsSecret        SecretRole = "fleetserver-ca"
	// AuthoritySecret is the generated CA, which no pod mounts.
	AuthoritySecret SecretRole = "http-ca-internal"
	ServingSecret   SecretRole = "http-certs-internal"
	PublicSecret    SecretRole = "http-certs-public"
	// IssuedSecret is where cert-manager delivers.
	IssuedSecret       SecretRole = "http-certs-issued"
	ClientTrustSecret  SecretRole = "client-trust-bundle"
	ClientSecret       SecretRole = "internal-client-cert"
	ServiceTokenSecret SecretRole = "service-token"
)

// SecretRoles lists them all.
var SecretRoles = []SecretRole{
	ConfigSecret, VariablesSecret, ElasticsearchRootsSecret, ServerRootsSecret, AuthoritySecret,
	ServingSecret, PublicSecret, IssuedSecret, ClientTrustSecret, ClientSecret, ServiceTokenSecret,
}

// WorkloadName is the same for every kind of workload.
func (a Agent) WorkloadName() string { return a.Name + "-agent" }

// ServiceName is also the name of a cert-manager Certificate.
func (a Agent) ServiceName() string { return a.WorkloadName() + "-http" }

// SecretName names one of the Agent's Secrets.
func (a Agent) SecretName(role SecretRole) string { return a.WorkloadName() + "-" + string(role) }
