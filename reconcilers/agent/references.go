package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// resolveReferences looks at every reference, whatever became of the others, and then applies the version gate.
func (p *pass) resolveReferences(ctx context.Context) error {
	p.associations = &associations{}
	var broken, delayed []error
	record := func(err error) agentv1.AssociationStatus {
		held, _ := errors.AsType[*hold](err)
		if err == nil || held != nil && held.reason == agentv1.ReasonDelayed {
			delayed = append(delayed, err)
			return agentv1.Established
		}
		if broken = append(broken, err); held != nil && held.reason == agentv1.ReasonReferenceFailed {
			return agentv1.Failed
		}
		return agentv1.Pending
	}

	spec := &p.agent.Spec
	for i, output := range spec.ElasticsearchRefs {
		endpoint, _, err := p.resolveService(ctx, fmt.Sprintf("elasticsearchRefs[%d]", i), elastic.Elasticsearch, output.Reference)
		p.inputs.Outputs = append(p.inputs.Outputs, endpoint)
		p.associations.addOutput(cmp.Or(output.Namespace, p.agent.Namespace)+"/"+output.Name+output.SecretName, record(err))
		if p.agent.IsServer() {
			p.inputs.Cluster = elasticagent.ClusterRoots{Namespace: p.agent.Namespace, SecretName: output.SecretName, Roots: endpoint.Roots}
		}
	}
	if spec.KibanaRef.IsSet() {
		var err error
		p.fleet.Kibana, p.fleet.Release, err = p.resolveService(ctx, "kibanaRef", elastic.Kibana, spec.KibanaRef)
		p.associations.kibana = record(err)
	}
	if spec.FleetServerRef.IsSet() {
		p.associations.server = record(p.resolveServer(ctx))
	}
	if errors.Is(errors.Join(broken...), errNoNews) {
		return errNoNews
	}
	return cmp.Or(append(broken, delayed...)...)
}

func (p *pass) readEndpoint(ctx context.Context, field, secretName string) (elastic.Endpoint, error) {
	data, err := p.userData(ctx, agentv1.ReasonReferencePending, field, secretName)
	if err != nil {
		return elastic.Endpoint{}, err
	}
	endpoint, err := elastic.ReadEndpoint(data)
	if err != nil {
		return endpoint, holdf(agentv1.ReasonReferenceFailed, "%s: Secret %s: %v", field, secretName, err)
	}
	return endpoint, nil
}

// resolveService judges Elasticsearch or Kibana over HTTP alone.
func (p *pass) resolveService(ctx context.Context, field string, product elastic.Product, ref agentv1.Reference) (elastic.Endpoint, elastic.Release, error) {
	if ref.Name != "" {
		return elastic.Endpoint{}, elastic.Release{}, holdf(agentv1.ReasonReferenceFailed, "%s: %s", field, elasticagent.NeedsECK)
	}
	endpoint, err := p.readEndpoint(ctx, field, ref.SecretName)
	if err != nil {
		return endpoint, elastic.Release{}, err
	}
	needed := "the keys username and password, or api-key"
	if product == elastic.Elasticsearch && p.agent.IsServer() {
		needed += ", or service-token"
	} else {
		endpoint.ServiceToken = ""
	}
	if !endpoint.HasPassword() && endpoint.APIKey == "" && endpoint.ServiceToken == "" {
		return endpoint, elastic.Release{}, holdf(agentv1.ReasonReferenceFailed, "%s: Secret %s needs %s", field, ref.SecretName, needed)
	}

	r, id := p.Reconciler, "probe "+string(product)+endpoint.Digest()
	release, err := ask(p, question[elastic.Release]{
		// Kibana may have been upgraded for the sake of a space.
		id: id + p.agent.Space(),
		call: func(ctx context.Context) (elastic.Release, error) {
			return shared(r, id, func() (elastic.Release, error) { return elastic.Probe(ctx, product, endpoint) })
		},
		unsatisfying: func(release elastic.Release) bool { return p.gate(field, release) != nil },
	})
	if err != nil {
		return endpoint, release, explain(err, agentv1.ReasonReferencePending, agentv1.ReasonReferenceFailed, field+" (Secret "+ref.SecretName+")")
	}
	return endpoint, release, p.gate(field, release)
}

// explain turns the error of an inquiry into a hold.
func explain(err error, whileWaiting, onFailure, subject string) error {
	switch {
	case errors.Is(err, errNoNews):
		return err
	case errors.Is(err, errUnanswered):
		return holdf(whileWaiting, "%s: %v", subject, err)
	}
	return holdf(onFailure, "%s: %v", subject, err)
}

// gate keeps an agent from running ahead of what it talks to.
func (p *pass) gate(field string, release elastic.Release) error {
	wanted := p.agent.Version()
	if release.Supports(wanted.Major, wanted.Minor) {
		return nil
	}
	return holdf(agentv1.ReasonDelayed, "%s runs %s; nothing changes until it runs %d.%d or later, and then this Agent proceeds by itself",
		field, release.Version, wanted.Major, wanted.Minor)
}
