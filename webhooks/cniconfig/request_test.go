package cniconfig_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/webhooks"
	"github.com/podfitter/podfitter/webhooks/cniconfig"
)

func TestRequester(t *testing.T) {
	const (
		windows   = "nodeSelector: {kubernetes.io/os: windows}, "
		requested = "containers: [{resources: {limits: {IP: '1'}, requests: {IP: '1'}}}]"
	)
	for name, c := range map[string]struct {
		spec, want string
		inactive   bool
	}{
		"no resources":    {spec: windows + "containers: [{}]", want: windows + requested},
		"empty resources": {spec: windows + "containers: [{resources: {}}]", want: windows + requested},
		"the beta label":  {spec: "nodeSelector: {beta.kubernetes.io/os: windows}, containers: [{}]", want: "nodeSelector: {beta.kubernetes.io/os: windows}, " + requested},
		"other resources and containers stay": {
			spec: windows + "containers: [{resources: {limits: {cpu: '2', IP: '3'}, requests: {cpu: '1'}, claims: [{name: a}]}}, {}]",
			want: windows + "containers: [{resources: {limits: {cpu: '2', IP: '1'}, requests: {cpu: '1', IP: '1'}, claims: [{name: a}]}}, {}]",
		},
		"its own result":             {spec: windows + requested},
		"a container was put before": {spec: windows + "containers: [{}, {resources: {limits: {IP: '1'}}}]"},
		"the host's network":         {spec: windows + "hostNetwork: true, containers: [{}]"},
		"Linux":                      {spec: "nodeSelector: {kubernetes.io/os: linux}, containers: [{}]"},
		"only spec.os":               {spec: "os: {name: windows}, containers: [{}]"},
		"no containers":              {spec: windows + "containers: []"},
		"IPAM is off":                {spec: windows + "containers: [{}]", inactive: true},
	} {
		t.Run(name, func(t *testing.T) {
			pod := func(spec string) []byte {
				encoded, err := yaml.YAMLToJSON([]byte("spec: {" + strings.ReplaceAll(spec, "IP", vpccni.Address) + "}"))
				require.NoError(t, err)
				return encoded
			}
			handler := &webhooks.PodHandler{
				Mutators: []webhooks.Mutator{cniconfig.Requester{Active: func() bool { return !c.inactive }}},
				Ready:    func(context.Context) error { return nil },
			}
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(fixture.Review("shop", pod(c.spec)))))
			require.Equal(t, http.StatusOK, reply.Code)
			if c.want == "" {
				assert.NotContains(t, reply.Body.String(), "patch")
				return
			}
			outcome, err := fixture.ApplyReply(pod(c.spec), reply.Body.Bytes())
			require.NoError(t, err)
			assert.JSONEq(t, string(pod(c.want)), string(outcome.JSON))
		})
	}
}
