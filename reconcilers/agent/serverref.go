package agent

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

const serverField = "fleetServerRef"

// resolveServer finds out how to reach the Fleet Server that the Agent refers to.
func (p *pass) resolveServer(ctx context.Context) error {
	if name := p.agent.Spec.FleetServerRef.SecretName; name != "" {
		// Fleet Server tells its version only to enrolled agents, so there is no gate here.
		endpoint, err := p.readEndpoint(ctx, serverField, name)
		p.inputs.Server = elasticagent.ServerAccess{URL: endpoint.URL, Roots: endpoint.Roots}
		return err
	}
	key := p.agent.ServerKey()
	server := p.agents.Get(key.Namespace, key.Name)
	// A refusal reads the same whether or not the server exists.
	allowed, err := p.mayKnowOf(ctx, p.agent, key)
	if allowed && server != nil {
		allowed, err = p.mayUse(ctx, p.agent, server.Agent)
	}
	switch {
	case err != nil:
		return err
	case !allowed:
		p.lookAgain(pollInterval)
		return holdf(agentv1.ReasonReferenceFailed, "%s: ServiceAccount %s may not get Agent %s; grant it that with a Role in namespace %s",
			serverField, p.agent.AccountName(), key, key.Namespace)
	case server == nil:
		return holdf(agentv1.ReasonReferencePending, "%s: there is no Agent %s in the namespaces that podfitter watches", serverField, key)
	}
	version, versionErr := elastic.ParseVersion(server.Status.Version)
	switch {
	case !server.IsServer():
		return holdf(agentv1.ReasonReferenceFailed, "%s: Agent %s does not have fleetServerEnabled", serverField, key)
	case server.invalid != nil || versionErr != nil:
		return holdf(agentv1.ReasonReferencePending, "%s: Agent %s is not running yet; see its status", serverField, key)
	case server.AuthenticatesClients() && !p.agent.CanPresentCertificate():
		return holdf(agentv1.ReasonReferenceFailed, "%s: Agent %s requires a client certificate, which needs version %s", serverField, key, elasticagent.ClientCertificateVersions)
	}
	p.server = server
	if err := p.connect(ctx, server.Agent); err != nil {
		return err
	}
	return p.gate(serverField, elastic.Release{Version: version})
}

// connect takes only parsed CA certificates from the server's namespace, never a key or a credential.
func (p *pass) connect(ctx context.Context, server elasticagent.Agent) error {
	service, err := p.serviceOf(ctx, server)
	if err != nil {
		return err
	}
	if p.inputs.Server.URL, err = server.URL(service); err != nil {
		return holdf(agentv1.ReasonReferenceFailed, "%s: %v", serverField, err)
	}
	if err := p.matchTLS(ctx, server, service); err != nil {
		return err
	}

	if outputs := server.Spec.ElasticsearchRefs; len(outputs) > 0 && outputs[0].SecretName != "" {
		cluster, err := p.secret(ctx, server.Namespace, outputs[0].SecretName)
		if err != nil {
			return err
		}
		if cluster == nil {
			return holdf(agentv1.ReasonReferencePending, "%s: Agent %s waits for its Elasticsearch; see its status", serverField, keyOf(server))
		}
		roots := certs.ParseBundle(tidyPEM(cluster.Data[elasticagent.RootsKey]))
		p.inputs.Cluster = elasticagent.ClusterRoots{Namespace: server.Namespace, SecretName: cluster.Name, Roots: roots}
	}
	return nil
}

// matchTLS goes by the server's Secrets as well as its spec, which may be held up.
func (p *pass) matchTLS(ctx context.Context, server elasticagent.Agent, service *corev1.Service) error {
	public, err := p.ownedData(ctx, server, elasticagent.PublicSecret)
	if err != nil {
		return err
	}
	chain, access := certs.ParseBundle(public[corev1.TLSCertKey]), &p.inputs.Server
	if server.ServesTLS() != (len(chain) > 0) {
		return holdf(agentv1.ReasonReferencePending, "%s: Agent %s has yet to apply its TLS settings; see its status", serverField, keyOf(server))
	}
	if server.ServesTLS() {
		access.Roots = certs.ParseBundle(public[elasticagent.RootsKey])
		p.checkCovered(chain, service)
		// The bundle lasts until the last server pod that asks for a certificate is gone.
		bundle, err := p.ownedData(ctx, server, elasticagent.ClientTrustSecret)
		if err != nil {
			return err
		}
		access.ClientCertificate = server.AuthenticatesClients() || bundle != nil && p.agent.CanPresentCertificate()
	}
	if !access.ClientCertificate && p.agent.Spec.FleetServerRef.ClientCertificateSecretName != "" {
		p.advise("clientCertificateSecretName has no effect, since Agent %s does not ask for client certificates", keyOf(server))
	}
	return nil
}

// checkCovered only advises, because a load balancer may present another certificate.
func (p *pass) checkCovered(chain certs.Bundle, service *corev1.Service) {
	if host := elasticagent.ServiceHost(service); chain[0].VerifyHostname(host) != nil && !p.agent.SetsServerURL() {
		p.advise("Fleet Server's certificate is not for %s; add that name, or set FLEET_URL in the pod template", host)
	}
}

func (p *pass) serviceOf(ctx context.Context, server elasticagent.Agent) (*corev1.Service, error) {
	name := p.agent.Spec.FleetServerRef.ServiceName
	if name == "" || name == server.ServiceName() {
		if service, exists := p.owned(server, serviceKind).(*corev1.Service); exists {
			return service, nil
		}
		return nil, holdf(agentv1.ReasonReferencePending, "%s: Agent %s has no Service yet; see its status", serverField, keyOf(server))
	}
	// Other people's Services are not watched.
	p.lookAgain(maxRetry)
	service, key := &corev1.Service{}, types.NamespacedName{Namespace: server.Namespace, Name: name}
	if err := p.client.Get(ctx, key, service); apierrors.IsNotFound(err) {
		p.lookAgain(pollInterval)
		return nil, holdf(agentv1.ReasonReferencePending, "%s: Service %s does not exist", serverField, key)
	} else if err != nil {
		return nil, fmt.Errorf("reading Service %s: %w", key, err)
	}
	return service, nil
}
