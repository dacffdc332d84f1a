package elasticagent

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

// What is rendered reads back the same, and an error is one of a few fixed texts.
func FuzzSettingsSurviveRenderingAndErrorsQuoteNothing(f *testing.F) {
	for _, seed := range []string{
		"a.b: 1\na: {c: [x, {d.e: null}]}\n'[f.g]': ${h.i}\n", "base: &b {k: yes}\nother: {<<: *b, n: 12345678901234567890}\n---\n", "a: *secret", `{"1": "0o17", "y": "1_0", b: "\x85\x7f", c: 1e400}`, "a: 1\na: 2",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		settings, err := ParseSettings(text)
		if err != nil {
			require.Regexp(t, `^(it is not valid YAML, or repeats a key( \(line \d+\))?|it is larger than 512 KiB|it is nested more than 64 levels deep|`+
				`it is not a map of settings|it has more than one YAML document|a setting is given twice, once with a dotted key)$`, err.Error())
			return
		}
		if settings == nil {
			return
		}
		rendered, err := Agent{&agentv1.Agent{}}.renderConfig(Inputs{Config: settings})
		require.NoError(t, err)
		if bytes.Contains(rendered, []byte("<<:")) {
			return // A key of that name comes out as a merge.
		}
		again, err := ParseSettings(rendered)
		require.NoError(t, err, "%s", rendered)
		want, _ := json.Marshal(settings)
		got, _ := json.Marshal(again)
		require.JSONEq(t, string(want), string(got), "%s", rendered)
	})
}

// The validator and the reconciler must agree: what one lets in, the other can plan, and the same each time.
func FuzzValidAgentCanBePlanned(f *testing.F) {
	for _, spec := range []string{
		`{version: 9.1.0, daemonSet: {podTemplate: {spec: {containers: [{name: agent, env: [{name: A}]}]}}}, config: {a.b: [1]}}`,
		`{version: v8.13.0-SNAPSHOT, mode: fleet, fleetServerEnabled: true, statefulSet: {replicas: 2}, http: {tls: {selfSignedCertificate: {subjectAltNames: [{ip: "::1"}]}}}}`,
	} {
		seed, err := yaml.YAMLToJSON([]byte(spec))
		require.NoError(f, err)
		f.Add(string(seed))
	}
	f.Fuzz(func(t *testing.T, spec string) {
		agent, err := Decode([]byte(`{"spec":` + spec + `,"metadata":{"name":"a","namespace":"b"}}`))
		if err != nil || len(agent.Validate()) > 0 {
			return
		}
		require.Empty(t, agent.ValidateChange(agent))
		plan := func() Plan {
			config, err := agent.InlineConfig()
			require.NoError(t, err)
			plan, err := agent.Plan(Inputs{Config: config})
			require.NoError(t, err)
			return plan
		}
		first := plan()
		require.Equal(t, first, plan())
		require.True(t, slices.ContainsFunc(first.Template.Spec.Containers, isAgentContainer))
	})
}

func TestYAMLIsRefusedBeforeItIsExpanded(t *testing.T) {
	for text, reason := range map[string]string{
		"a: &a " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 100_000) + "]": "larger than",
		"a: &a [*a]":                    "levels deep",
		strings.Repeat("a:\n", 170_000): "repeats a key (line 2)",
	} {
		_, err := ParseSettings([]byte(text))
		assert.ErrorContains(t, err, reason)
	}
	_, err := ParseSettings([]byte("pin: !!int line 1234"))
	assert.NotContains(t, err.Error(), "1234")
}

func TestAnyStringAndKeyIsRendered(t *testing.T) {
	settings := Settings{"a": "\x7f \u0085 \ufffe \U0001f600", strings.Repeat("k", 2000): true}
	rendered, err := Agent{&agentv1.Agent{}}.renderConfig(Inputs{Config: settings})
	require.NoError(t, err)
	read, err := ParseSettings(rendered)
	require.NoError(t, err)
	assert.Equal(t, settings, read)
}
