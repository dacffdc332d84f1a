//go:build soak

package soak

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/test/standin/stack"
)

const stackVersion = "9.5.0"

type agents struct{}

func (agents) setUp(r *run, namespace string) error {
	elastic := stack.Start(r.t, stackVersion)
	r.secrets.add("the password of Elasticsearch", stack.Password)
	r.secrets.sources = append(r.secrets.sources, func() {
		elastic.With(func(state *stack.State) {
			r.ledger.expect(noLeak, len(state.Tokens) > 0 && len(state.ServiceTokens) > 0, "there are no tokens to search for")
			for _, token := range state.Tokens {
				r.secrets.add("an enrollment token", token.Value)
			}
			for _, token := range state.ServiceTokens {
				r.secrets.add("a service token", token)
			}
		})
	})
	e := &episode{run: r, namespace: namespace}
	return inTurn(func() error { return r.record(&agentv1.Agent{}) }, func() error {
		return e.create(
			&corev1.Secret{ObjectMeta: fixture.Meta(namespace, "elasticsearch"), StringData: stack.Reference(elastic.Elasticsearch)},
			&corev1.Secret{ObjectMeta: fixture.Meta(namespace, "kibana"), StringData: stack.Reference(elastic.Kibana)},
		)
	})
}

// churn runs a Fleet Server, which has the most to keep secret: a key, two tokens, a password and its config.
func (agents) churn(e *episode) error {
	agent := &unstructured.Unstructured{}
	err := yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: Agent, metadata: {namespace: %s, name: %s}, spec: {
 version: %s, mode: fleet, fleetServerEnabled: true, deployment: {}, policyID: policy,
 kibanaRef: {secretName: kibana}, elasticsearchRefs: [{secretName: elasticsearch}],
 configRef: {secretName: %[3]s-config}, secureSettings: [{secretName: %[3]s}]}}`, agentv1.GroupVersion, e.namespace, e.name, stackVersion), agent)
	if err != nil {
		return err
	}
	text := "password: " + plant()
	secure := fixture.Secret(e.namespace, e.name, plant())
	config := &corev1.Secret{ObjectMeta: fixture.Meta(e.namespace, e.name+"-config"), StringData: map[string]string{"agent.yml": text}}
	configure := func(text string) error { return e.patch(config, `{"stringData":{"agent.yml":%q}}`, text) }

	s := &subject{episode: e, deployment: e.name + "-agent", fits: isStamped}
	return inTurn(
		func() error { return e.create(secure, config, agent) },
		func() error { return s.settle(nil) },
		func() error {
			return e.inAnyOrder(
				s.rolls("Agents' secure settings changed", func() error { return e.patch(secure, `{"stringData":{"key":%q}}`, plant()) }),
				s.rolls("Agents' config changed", func() error {
					text = "password: " + plant()
					return configure(text)
				}),
				s.stays("Agents' config broken and put back", func() error {
					return inTurn(
						func() error { return configure("password: *" + plant()) },
						func() error { return awaitReason(e, agentv1.ReasonBadConfig) },
						func() error { return configure(text) },
						func() error { return awaitReason(e, agentv1.ReasonReconciled) },
					)
				}),
			)
		},
	)
}

func awaitReason(e *episode, reason string) error {
	return e.eventually(func() error {
		var agent agentv1.Agent
		if err := e.get(e.name, &agent); err != nil {
			return err
		}
		if condition := meta.FindStatusCondition(agent.Status.Conditions, agentv1.ConditionReconciled); condition == nil || condition.Reason != reason {
			return fmt.Errorf("the Agent does not report %s: %v", reason, condition)
		}
		return nil
	})
}
