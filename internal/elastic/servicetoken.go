package elastic

import (
	"context"
	"net/http"
	"net/url"
)

// ReplaceServiceToken has Elasticsearch make a Fleet Server token of the given name, in
// place of any that has it. However often it is repeated, one token exists.
// It needs the cluster privilege manage_service_account.
func ReplaceServiceToken(ctx context.Context, elasticsearch Endpoint, name string) (string, error) {
	const step = "creating a service token in Elasticsearch"
	s := elasticsearch.open()
	defer s.close()
	path := "/_security/service/elastic/fleet-server/credential/token/" + url.PathEscape(name)
	if _, err := call[struct{}](ctx, s, request{step: step, method: http.MethodDelete, path: path}); err != nil && StatusOf(err) != http.StatusNotFound {
		return "", err
	}
	reply, err := call[struct {
		Token serviceToken `json:"token"`
	}](ctx, s, request{step: step, method: http.MethodPost, path: path})
	return reply.Token.checked(step, err)
}

// CreateServiceToken has Kibana make a Fleet Server token. Kibana picks the name and
// cannot list these tokens, so each call adds one that only its reply reveals.
func (f Fleet) CreateServiceToken(ctx context.Context) (string, error) {
	const step = "creating a service token in Kibana"
	s := f.Kibana.open()
	defer s.close()
	reply, err := call[serviceToken](ctx, s, request{step: step, method: http.MethodPost, path: f.path("service_tokens"), body: []byte("{}")})
	return reply.checked(step, err)
}

type serviceToken struct {
	Value string `json:"value"`
}

func (t serviceToken) checked(step string, err error) (string, error) {
	if err == nil && !tokenSyntax.MatchString(t.Value) {
		return "", unexpectedReply(step, "token")
	}
	return t.Value, err
}
