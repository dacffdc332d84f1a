package elastic

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/test/standin/stack"
)

func read(data map[string]string) (Endpoint, error) {
	raw := map[string][]byte{}
	for key, value := range data {
		raw[key] = []byte(value)
	}
	return ReadEndpoint(raw)
}

func endpointOf(t *testing.T, server *httptest.Server) Endpoint {
	endpoint, err := read(stack.Reference(server))
	require.NoError(t, err)
	return endpoint
}

// Nothing is dialled here.
func TestCheckAddress(t *testing.T) {
	for _, address := range []string{
		"169.254.169.254:80", "169.254.0.1:443", "[fe80::1]:80", "[fe80::1%eth0]:80", "[::ffff:169.254.169.254]:80",
		"[64:ff9b::a9fe:a9fe]:80", "[fd00:ec2::254]:80", "100.100.100.200:80", "0.0.0.0:80", "[::]:80", "224.0.0.1:80", "unparsable",
	} {
		assert.ErrorIs(t, checkAddress("tcp", address, nil), errRefusedAddress, address)
	}
	for _, address := range []string{"10.0.0.1:9200", "192.0.2.1:443", "127.0.0.1:5601", "[2001:db8::1]:443", "[64:ff9b::c000:201]:443"} {
		assert.NoError(t, checkAddress("tcp", address, nil), address)
	}
}

func TestReadEndpoint(t *testing.T) {
	clean := Endpoint{URL: "https://es.example.com:9200/base", Username: "user", Password: " spaced ", APIKey: "id:key"}
	for _, key := range []string{"id:key", base64.StdEncoding.EncodeToString([]byte("id:key\n")) + "\n"} {
		typed, err := read(map[string]string{
			"url": "\ufeff HTTPS://ES.example.com:9200/base/\r\n", "username": "user\n", "password": " spaced \r\n", "api-key": key, "ca.crt": "\n",
		})
		require.NoError(t, err)
		assert.Equal(t, clean, typed)
	}
	for message, data := range map[string]map[string]string{
		"url is missing":     {},
		"not of the form":    {"url": "private.example.com:9200"},
		"holds credentials":  {"url": "https://user:private@example.com"},
		"no query":           {"url": "https://example.com/?private"},
		"neither id:key":     {"url": "https://example.com", "api-key": "private"},
		"no PEM certificate": {"url": "https://example.com", "ca.crt": "private"},
		"line break":         {"url": "https://example.com", "password": "private\nX-Header: 1"},
	} {
		_, err := read(data)
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "private")
	}
}

func TestCallsAreBoundedAndQuoteNoReply(t *testing.T) {
	t.Parallel()
	elastic := stack.Start(t, "9.1.0")
	for message, answer := range map[string]http.HandlerFunc{
		"redirects are not followed": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/"+stack.ErrorText, http.StatusFound)
		},
		"HTTP 500": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, stack.ErrorText, http.StatusInternalServerError)
		},
		"not the JSON": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, stack.ErrorText) },
		"no usable version": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"version":{"number":%q}}`, stack.ErrorText)
		},
		"larger than 8 MiB": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat(" ", maxReplyBytes+1)) },
		"was not HTTP": func(w http.ResponseWriter, _ *http.Request) {
			if connection, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprintln(connection, stack.ErrorText)
				connection.Close()
			}
		},
	} {
		elastic.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { answer(w, r) })
		_, err := Probe(t.Context(), Kibana, endpointOf(t, elastic.Kibana))
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), stack.ErrorText)
	}
	assert.Empty(t, elastic.Calls(stack.ErrorText), "the redirect was followed")

	elastic.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := Probe(ctx, Kibana, endpointOf(t, elastic.Kibana))
	assert.ErrorContains(t, err, "no reply came in time")
}

func TestEnroll(t *testing.T) {
	for _, version := range []string{"7.17.0", "9.1.0"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			elastic := stack.Start(t, version)
			fleet := Fleet{Kibana: endpointOf(t, elastic.Kibana)}
			var err error
			fleet.Release, err = Probe(t.Context(), Kibana, fleet.Kibana)
			require.NoError(t, err)
			enroll := func(wanted Enrollment) Token {
				token, err := fleet.Enroll(t.Context(), wanted)
				require.NoError(t, err)
				return token
			}
			_, err = fleet.Enroll(t.Context(), Enrollment{})
			require.ErrorIs(t, err, ErrNoDefaultPolicy)

			// What is wanted lies beyond the first pages.
			elastic.With(func(state *stack.State) {
				for i := range 250 {
					state.Policies = append(state.Policies, stack.Policy{ID: fmt.Sprint("other-", i), Status: "inactive", Default: true})
					state.Tokens = append(state.Tokens, stack.Token{ID: fmt.Sprint("revoked-", i), Value: "v", PolicyID: "nodes"})
				}
				state.Policies = append(state.Policies, stack.Policy{ID: "server", Status: "active", ServerDefault: true}, stack.Policy{ID: "nodes", Status: "active", Default: true})
				state.Tokens = append(state.Tokens, stack.Token{ID: "existing", Value: "v", PolicyID: "nodes", Active: true})
			})
			assert.Equal(t, "existing", enroll(Enrollment{}).ID)
			created := enroll(Enrollment{Server: true})
			assert.Equal(t, "server", created.PolicyID)
			assert.Equal(t, created, enroll(Enrollment{PolicyID: "server"}))

			calls := len(elastic.Calls(""))
			assert.Equal(t, created, enroll(Enrollment{PolicyID: "server", KnownID: created.ID}))
			assert.Len(t, elastic.Calls(""), calls+1, "a known token takes one call")
			for _, known := range []string{"revoked-1", "gone", created.ID, "../../status"} {
				assert.Equal(t, "existing", enroll(Enrollment{PolicyID: "nodes", KnownID: known}).ID, known)
			}
			assert.Len(t, elastic.Calls("POST /api/fleet/enrollment"), 1)
			assert.Empty(t, elastic.Calls(".."))
		})
	}
}

func TestAListThatNeverEndsIsGivenUp(t *testing.T) {
	t.Parallel()
	elastic := stack.Start(t, "9.1.0")
	elastic.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, `{"items":[{}]}`) })
	_, err := Fleet{Kibana: endpointOf(t, elastic.Kibana)}.Enroll(t.Context(), Enrollment{PolicyID: "policy"})
	assert.ErrorContains(t, err, "none of the first 10000")
	assert.Empty(t, elastic.Calls("POST /api/fleet/enrollment"))
}
