package elastic

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzVersionAgreesWithAPlainReading(f *testing.F) {
	for _, seed := range []string{"9.1.2", " v8.013.0-SNAPSHOT\n", "9.1", "9.1.2-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		version, err := ParseVersion(text)
		if err != nil {
			return
		}
		var plain Version
		_, err = fmt.Sscanf(Tag(text), "%d.%d.%d", &plain.Major, &plain.Minor, &plain.Patch)
		require.NoError(t, err)
		require.Equal(t, plain, version)
		require.Empty(t, validation.IsValidLabelValue(Tag(text)), "it becomes a label and an image tag")
	})
}

// This makes no call.
func FuzzEndpointIsReadOnceAndForAll(f *testing.F) {
	f.Add("HTTPS://Stack.example:9200/a%2Fb/\n", "\ufeffpass word\r\n", "aWQ6a2V5")
	f.Add("https://user:hunter2@stack.example", "", "id:key")
	f.Fuzz(func(t *testing.T, address, password, key string) {
		read := func(address, key string) (Endpoint, error) {
			return ReadEndpoint(map[string][]byte{"url": []byte(address), "password": []byte("hunter2" + password), "api-key": []byte(key)})
		}
		endpoint, err := read(address, key)
		require.NotContains(t, fmt.Sprint(endpoint, err), "hunter2")
		if err != nil {
			return
		}
		again, err := read(endpoint.URL, "")
		require.NoError(t, err)
		require.Equal(t, endpoint.URL, again.URL)
		require.False(t, strings.ContainsAny(endpoint.authorization(), "\r\n\x00"))
	})
}

// No reply reaches an error, and what is taken from one is fit for a path, an annotation or a variable.
func FuzzRepliesAreCheckedAndNeverQuoted(f *testing.F) {
	const token = `{"id":"a","api_key":"@","policy_id":"p","active":true}`
	for _, seed := range []string{`{"version":{"number":"9.1.0"}}`, `{"item":` + token + `,"items":[` + token + `]}`, `{"token":{"value":"@"},"value":"@"}`, `{"version":{"number":"@"}}`, `@`} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	var reply atomic.Pointer[http.HandlerFunc]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*reply.Load())(w, r) }))
	f.Cleanup(server.Close)
	fleet := Fleet{Kibana: Endpoint{URL: server.URL}, Release: Release{Version: Version{Major: 9}}}

	f.Fuzz(func(t *testing.T, body string, fails bool) {
		reply.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if fails {
				w.WriteHeader(http.StatusInternalServerError)
			}
			if r.FormValue("page") == "2" {
				fmt.Fprint(w, `{"items":[]}`)
				return
			}
			fmt.Fprint(w, strings.ReplaceAll(body, "@", "hunter2"))
		})))
		_, probeErr := Probe(t.Context(), Kibana, fleet.Kibana)
		enrolled, enrollErr := fleet.Enroll(t.Context(), Enrollment{PolicyID: "p", KnownID: "a"})
		service, serviceErr := fleet.CreateServiceToken(t.Context())
		require.NotContains(t, fmt.Sprint(probeErr, enrollErr, serviceErr), "hunter2")
		if fails {
			require.NotContains(t, []error{probeErr, enrollErr, serviceErr}, nil)
		}
		if enrollErr == nil {
			require.True(t, enrolled.Active && enrolled.PolicyID == "p")
			require.Equal(t, url.PathEscape(enrolled.ID), enrolled.ID)
			require.Regexp(t, `^[!-~]+$`, enrolled.Value)
		}
		if serviceErr == nil {
			require.Regexp(t, `^[!-~]+$`, service)
		}
	})
}
