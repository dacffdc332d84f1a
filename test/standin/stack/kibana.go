package stack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Policy is an agent policy. Its Space is empty for the default one.
type Policy struct {
	ID            string `json:"id"`
	Status        string `json:"status"`
	Default       bool   `json:"is_default"`
	ServerDefault bool   `json:"is_default_fleet_server"`
	Space         string `json:"-"`
}

// Token is an enrollment token.
type Token struct {
	ID       string `json:"id"`
	Value    string `json:"api_key"`
	PolicyID string `json:"policy_id"`
	Active   bool   `json:"active"`
	Space    string `json:"-"`
}

func (s *Stack) kibana() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/status", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, object{"version": object{"number": s.state.KibanaVersion, "build_flavor": "traditional"}})
	})
	fleet := func(method, resource string, handle http.HandlerFunc) {
		for _, prefix := range []string{"", "/s/{space}"} {
			routes.HandleFunc(method+" "+prefix+"/api/fleet/"+resource, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case method != http.MethodGet && r.Header.Get("Kbn-Xsrf") == "":
					fail(w, http.StatusBadRequest)
				case strings.HasPrefix(resource, "enrollment") && strings.Contains(resource, "-") != s.isVersion7():
					fail(w, http.StatusNotFound)
				default:
					handle(w, r)
				}
			})
		}
	}
	fleet(http.MethodPost, "setup", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"isInitialized": true}) })
	fleet(http.MethodGet, "agent_policies", func(w http.ResponseWriter, r *http.Request) {
		reply(w, object{"items": page(r, s.state.Policies, func(p Policy) string { return p.Space })})
	})
	fleet(http.MethodPost, "service_tokens", func(w http.ResponseWriter, _ *http.Request) {
		s.serial++
		reply(w, s.addServiceToken(fmt.Sprint("token-", s.serial)))
	})
	for _, tokens := range []string{"enrollment_api_keys", "enrollment-api-keys"} {
		fleet(http.MethodGet, tokens, s.listTokens)
		fleet(http.MethodGet, tokens+"/{id}", s.getToken)
		fleet(http.MethodPost, tokens, s.createToken)
	}
	return routes
}

func (s *Stack) isVersion7() bool { return strings.HasPrefix(s.state.KibanaVersion, "7.") }

func page[Item any](r *http.Request, all []Item, spaceOf func(Item) string) []Item {
	number, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(r.FormValue("perPage"), "20"))
	items := slices.DeleteFunc(append([]Item{}, all...), func(item Item) bool { return spaceOf(item) != r.PathValue("space") })
	return items[min((number-1)*size, len(items)):min(number*size, len(items))]
}

func (s *Stack) listTokens(w http.ResponseWriter, r *http.Request) {
	field := "items"
	if s.isVersion7() {
		field = "list"
	}
	reply(w, object{field: page(r, s.state.Tokens, func(t Token) string { return t.Space })})
}

func (s *Stack) getToken(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.state.Tokens, func(t Token) bool { return t.ID == r.PathValue("id") && t.Space == r.PathValue("space") })
	if i < 0 {
		fail(w, http.StatusNotFound)
		return
	}
	reply(w, object{"item": s.state.Tokens[i]})
}

func (s *Stack) createToken(w http.ResponseWriter, r *http.Request) {
	var token Token
	if json.NewDecoder(r.Body).Decode(&token) != nil {
		fail(w, http.StatusBadRequest)
		return
	}
	token.Space = r.PathValue("space")
	if !slices.ContainsFunc(s.state.Policies, func(p Policy) bool { return p.ID == token.PolicyID && p.Space == token.Space }) {
		fail(w, http.StatusNotFound)
		return
	}
	s.serial++
	token.ID, token.Value, token.Active = fmt.Sprint("id-", s.serial), "enrollment-"+rand.Text(), true
	s.state.Tokens = append(s.state.Tokens, token)
	reply(w, object{"action": "created", "item": token})
}
