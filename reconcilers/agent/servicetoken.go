package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// Keys of the service token's Secret.
const (
	tokenKey = "token"
	// clusterKey is the URL of the Elasticsearch that the token is for.
	clusterKey = "url"
	// unconfirmedKey counts the requests to Kibana that may have made a token which was never stored.
	unconfirmedKey = "unconfirmed"

	maxUnconfirmed = 2
)

// obtainServiceToken gets what Fleet Server 8 and later log in to Elasticsearch with.
func (p *pass) obtainServiceToken(ctx context.Context) error {
	if !p.agent.IsServer() || len(p.inputs.Outputs) == 0 {
		return nil
	}
	cluster := p.inputs.Outputs[0]
	if !p.agent.NeedsServiceToken(cluster) {
		p.inputs.ServiceToken = cluster.ServiceToken
		return nil
	}
	stored, err := p.ownedData(ctx, p.agent, elasticagent.ServiceTokenSecret)
	if err != nil {
		return err
	}
	if p.inputs.ServiceToken = tokenFor(cluster, stored); p.inputs.ServiceToken != "" {
		return nil
	}
	m := minter{writer: p.writer(), turns: &p.turns, cluster: cluster, fleet: p.fleet}
	p.inputs.ServiceToken, err = ask(p, question[string]{id: "mint " + cluster.Digest() + p.fleet.Kibana.Digest(), call: m.mint})
	if err != nil {
		return explain(err, agentv1.ReasonEnrolling, agentv1.ReasonEnrollmentFailed, "getting Fleet Server a service token")
	}
	return nil
}

func tokenFor(cluster elastic.Endpoint, stored map[string][]byte) string {
	if string(stored[clusterKey]) != cluster.URL {
		return ""
	}
	return string(stored[tokenKey])
}

// minter makes a service token and stores it. A token can be read only once, so a
// crash between the two loses it; the minter keeps those from piling up.
type minter struct {
	writer
	turns   *turns
	cluster elastic.Endpoint
	fleet   elastic.Fleet
}

func (m minter) mint(ctx context.Context) (string, error) {
	release, err := m.turns.take(ctx, string(m.agent.UID))
	if err != nil {
		return "", err
	}
	defer release()
	stored := &corev1.Secret{}
	key := types.NamespacedName{Namespace: m.agent.Namespace, Name: m.agent.SecretName(elasticagent.ServiceTokenSecret)}
	if err := m.client.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	if stored.UID != "" && !m.agent.Owns(stored) {
		return "", nameTaken("Secret " + key.Name)
	}
	if token := tokenFor(m.cluster, stored.Data); token != "" {
		return token, nil
	}

	// Elasticsearch comes first, because there the token has a name and each try replaces the last.
	token, err := elastic.ReplaceServiceToken(ctx, m.cluster, "podfitter-"+string(m.agent.UID))
	if elastic.StatusOf(err) == http.StatusForbidden {
		if m.fleet.Kibana.URL == "" {
			return "", fmt.Errorf("%w; grant manage_service_account, add the key service-token, or set kibanaRef", err)
		}
		unconfirmed, _ := strconv.Atoi(string(stored.Data[unconfirmedKey]))
		token, err = m.mintInKibana(ctx, unconfirmed)
	}
	if err != nil {
		return "", err
	}
	return token, m.store(ctx, map[string][]byte{tokenKey: []byte(token), clusterKey: []byte(m.cluster.URL)})
}

// mintInKibana counts a request before making it, and takes that back only if it cannot have made a token.
func (m minter) mintInKibana(ctx context.Context, unconfirmed int) (string, error) {
	if unconfirmed >= maxUnconfirmed {
		return "", fmt.Errorf("%d requests to Kibana were cut short, and each may have left an unused token; delete Secret %s to try again, or add the key service-token to the Elasticsearch Secret",
			unconfirmed, m.agent.SecretName(elasticagent.ServiceTokenSecret))
	}
	count := func(n int) error { return m.store(ctx, map[string][]byte{unconfirmedKey: []byte(strconv.Itoa(n))}) }
	if err := count(unconfirmed + 1); err != nil {
		return "", err
	}
	token, err := m.fleet.CreateServiceToken(ctx)
	if failed, isCall := errors.AsType[*elastic.CallError](err); isCall && !failed.MayHaveActed {
		err = errors.Join(err, count(unconfirmed))
	}
	return token, err
}

// store outlasts a brief outage of the API server, since giving up would lose the token.
func (m minter) store(ctx context.Context, data map[string][]byte) error {
	return retry.OnError(wait.Backoff{Steps: 8, Duration: 250 * time.Millisecond, Factor: 2}, func(error) bool { return ctx.Err() == nil }, func() error {
		_, err := m.ensure(ctx, m.secretOf(elasticagent.ServiceTokenSecret, data), nil)
		return err
	})
}
