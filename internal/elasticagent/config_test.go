package elasticagent

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/internal/elastic"
)

func rendered(t *testing.T, agent Agent, text string, outputs ...elastic.Endpoint) string {
	t.Helper()
	settings, err := ParseSettings([]byte(text))
	require.NoError(t, err, text)
	config, err := agent.renderConfig(Inputs{Config: settings, Outputs: outputs})
	require.NoError(t, err)
	return string(config)
}

func TestTheUsersConfigIsMergedOnTop(t *testing.T) {
	agent := agentOf(t, "elasticsearchRefs: [{secretName: es}]")
	assert.YAMLEq(t, `
outputs:
  default: {type: elasticsearch, hosts: ["https://a", "https://b"], username: other, password: "$${not.a.variable}"}
fields: {"[a.b]": 1, "${kubernetes.pod.name}": 2}`,
		rendered(t, agent, `{outputs.default.hosts: ["https://b"], outputs: {default.username: other}, fields: {"[a.b]": 1, "${kubernetes.pod.name}": 2}}`,
			elastic.Endpoint{URL: "https://a", Username: "user", Password: "${not.a.variable}"}))
}

func TestValuesSurviveRendering(t *testing.T) {
	const config = `big: 9007199254740993
nothing: null
processors:
- add_cloud_metadata: {}
- drop_fields:
    fields: []
quoted: "no"
`
	assert.Equal(t, config, rendered(t, agentOf(t, ""), config))
}

func randomTree(random *rand.Rand, depth int) Settings {
	tree := Settings{}
	for range random.IntN(4) {
		values := []any{nil, true, "", "on", "1.0", "a: b\n", random.Int64(), 0.5, []any{}, Settings{}}
		if depth > 0 {
			values = append(values, randomTree(random, depth-1), randomTree(random, depth-1), randomTree(random, depth-1), []any{randomTree(random, depth-1)})
		}
		tree[fmt.Sprint("k", random.IntN(9))] = values[random.IntN(len(values))]
	}
	return tree
}

// dotted spells some of a tree's nesting with dots.
func dotted(random *rand.Rand, tree Settings) Settings {
	flat := Settings{}
	for i := range 9 {
		key := fmt.Sprint("k", i)
		if inner, isMap := tree[key].(Settings); isMap && len(inner) > 0 && random.IntN(2) == 0 {
			for innerKey, value := range dotted(random, inner) {
				flat[key+"."+innerKey] = value
			}
		} else if value, set := tree[key]; set {
			flat[key] = value
		}
	}
	return flat
}

func TestAnySpellingOfATreeRendersThatTree(t *testing.T) {
	random, agent := rand.New(rand.NewPCG(1, 2)), agentOf(t, "")
	for range 200 {
		tree := randomTree(random, 3)
		text, err := yaml.Marshal(dotted(random, tree))
		require.NoError(t, err)
		saved := "\ufeff---\r\n# comment\r\n---\r\n" + strings.ReplaceAll(string(text), "\n", "\r\n") + "---\r\n"
		got, err := yaml.YAMLToJSON([]byte(rendered(t, agent, saved)))
		require.NoError(t, err)
		want, err := json.Marshal(tree)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	}
}

func TestBadConfigIsRefusedWithoutQuotingIt(t *testing.T) {
	for text, message := range map[string]string{
		"a: 1\nprivate: [":                       "not valid YAML",
		"private: 1\nprivate: 2":                 "repeats a key (line 2)",
		"private: 1\nprivate.b: 2":               "given twice",
		"private: 1\n---\nb: 2":                  "more than one",
		"- private":                              "not a map",
		strings.Repeat("a.", 64) + "private: 1":  "64 levels",
		"private: " + strings.Repeat("a", 1<<19): "512 KiB",
	} {
		_, err := ParseSettings([]byte(text))
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "private")
	}
}
