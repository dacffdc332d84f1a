// Package stack stands in for Elasticsearch and Kibana, on loopback. It is written from
// their published API, covers only the calls that podfitter makes, and was never compared with the real ones.
package stack

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The credentials that both services accept.
const (
	Username = "elastic"
	Password = "stand-in-password"
	APIKey   = "key-id:key-secret"
)

// Stack is one Elasticsearch with its Kibana.
type Stack struct {
	Elasticsearch, Kibana *httptest.Server

	mu        sync.Mutex
	state     State
	serial    int
	calls     []string
	intercept Interceptor
}

// State is all that the stack knows.
type State struct {
	ElasticsearchVersion, KibanaVersion string
	// Serverless applies to Elasticsearch.
	Serverless bool
	// NoServiceAccountPrivilege makes Elasticsearch refuse to manage service tokens.
	NoServiceAccountPrivilege bool

	Policies []Policy
	Tokens   []Token
	// ServiceTokens maps names to values.
	ServiceTokens map[string]string
}

// Interceptor answers in the stack's place, or passes the request to it.
type Interceptor func(w http.ResponseWriter, r *http.Request, stack http.Handler)

// Start serves both over TLS until the test ends. There is one policy, named Policy.
func Start(tb testing.TB, version string) *Stack {
	s := &Stack{state: State{
		ElasticsearchVersion: version, KibanaVersion: version, ServiceTokens: map[string]string{},
		Policies: []Policy{{ID: "policy", Status: "active"}},
	}}
	s.Elasticsearch, s.Kibana = s.serve(tb, s.elasticsearch()), s.serve(tb, s.kibana())
	return s
}

func (s *Stack) serve(tb testing.TB, routes http.Handler) *httptest.Server {
	authenticated := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.accepts(r) {
			fail(w, http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.calls = append(s.calls, r.Method+" "+r.URL.RequestURI())
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil {
			authenticated(w, r)
		} else {
			intercept(w, r, authenticated)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	tb.Cleanup(func() {
		server.CloseClientConnections() // ends the requests that were made to hang
		server.Close()
	})
	return server
}

func (s *Stack) accepts(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	for _, token := range s.state.ServiceTokens {
		if scheme == "Bearer" && credential == token {
			return true
		}
	}
	return user == Username && password == Password || scheme == "ApiKey" && credential == base64.StdEncoding.EncodeToString([]byte(APIKey))
}

// With reads or changes the state.
func (s *Stack) With(use func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(&s.state)
}

// Intercept replaces the interceptor. Nil removes it.
func (s *Stack) Intercept(intercept Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Calls lists the requests so far that contain the text, each as "METHOD /path?query".
func (s *Stack) Calls(containing string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call string) bool { return !strings.Contains(call, containing) })
}

// Reference is the data of a Secret that refers to one of the two servers.
func Reference(server *httptest.Server) map[string]string {
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return map[string]string{"url": server.URL, "ca.crt": string(root), "username": Username, "password": Password}
}

// ErrorText is in the body of every error, so that tests can look for it where it must not be.
const ErrorText = "text-of-the-reply"

type object = map[string]any

func reply(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func fail(w http.ResponseWriter, status int) {
	w.WriteHeader(status)
	reply(w, object{"statusCode": status, "error": http.StatusText(status), "message": ErrorText})
}
