package inject

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/customproxy"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

const (
	proxy = `apiVersion: podfitter.dev/v1alpha1
kind: AuthProxy
metadata: {name: login}
spec:
  workloadSelector: {kind: Deployment, name: web}
  applicationEnv: [{name: LOGIN, value: "on"}]
  container: {image: proxy, securityContext: {}}
`
	web = `# The shop.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app # ours
        image: web
`
	both = proxy + "---\n" + web
)

func options(stdin string) Options {
	kinds := workload.DefaultKinds()
	return Options{
		Files: []string{"-"}, Stdin: strings.NewReader(stdin), Namespace: "shop", Kinds: kinds,
		ProxyKinds: []*sidecar.Kind{cloudsql.Compiler{Image: "csql", Kinds: kinds}.Kind(), customproxy.Compiler{Kinds: kinds, FollowsConfig: true}.Kind()},
	}
}

func run(o Options, format output.Format) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	err = o.Run(output.NewPrinter(&out, format), &notes)
	return out.String(), notes.String(), err
}

func mustRun(t *testing.T, o Options, format output.Format) string {
	t.Helper()
	stdout, stderr, err := run(o, format)
	require.NoError(t, err, stderr)
	return stdout
}

const added = `      annotations:
        authproxy.podfitter.dev/login: cbd4a7b2c22c
`

func TestOnlyTheSidecarChanges(t *testing.T) {
	const others = "---\n# Only a comment.\n---\nkind:    Service  # as typed\napiVersion: v1\n\nspec: {a: yes}\n---\n- not\n- an object\n"
	want := strings.Replace(both, "    spec:\n", added+"    spec:\n", 1) + `        env:
        - name: LOGIN
          value: "on"
      initContainers:
      - name: proxy-login
        image: proxy
        resources: {}
        restartPolicy: Always
        securityContext: {}
        env:
        - name: LOGIN
          value: "on"
` + others
	assert.Equal(t, want, mustRun(t, options(both+others), ""))
	assert.Equal(t, want, mustRun(t, options(want), ""), "a second pass")

	o := options(both + others)
	o.Diff = true
	diff := mustRun(t, o, "")
	assert.True(t, strings.HasPrefix(diff, "--- standard input\tas given\n+++ standard input\tas admitted\n@@ -16,10 +16,24 @@ Deployment web\n"), diff)
	assert.Equal(t, strings.Count(want, "\n")-strings.Count(both+others, "\n"), strings.Count(diff, "\n+ "))
	assert.NotContains(t, diff, "\n-")
}

func TestTheDiffAppliesWithPatch(t *testing.T) {
	// Workloads that look alike leave patch nothing to go by but the line numbers.
	documents := []string{strings.Replace(proxy, "name: web}", "selector: {}}", 1)}
	for i := range 5 {
		documents = append(documents, strings.Replace(web, "name: web", fmt.Sprint("name: web", i), 1)+strings.Repeat("      initContainers:\n", i%2))
	}
	input := strings.Join(documents, "--- # web.yaml\n")
	want := strings.ReplaceAll(mustRun(t, options(input), ""), "---\n# web.yaml", "--- # web.yaml")
	windows := strings.NewReplacer("\n", "\r\n").Replace
	for saved, want := range map[string]string{input: want, strings.TrimSpace(input): want, windows(input): windows(want)} {
		o := options("")
		o.Diff, o.Files = true, []string{filepath.Join(t.TempDir(), "my shop.yaml")}
		require.NoError(t, os.WriteFile(o.Files[0], []byte(saved), 0o600))
		patch := exec.CommandContext(t.Context(), "patch", "--fuzz=0", o.Files[0])
		patch.Stdin = strings.NewReader(mustRun(t, o, ""))
		said, err := patch.CombinedOutput()
		require.NoError(t, err, string(said))
		got, err := os.ReadFile(o.Files[0])
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}

	o := options(proxy + "---\n" + toJSON(t, web))
	o.Diff = true
	assert.Contains(t, mustRun(t, o, ""), "--- standard input (document 2, as YAML)\t", "these are not the file's lines")
}

func TestASecondPassMovesAPortThatHasBeenTaken(t *testing.T) {
	input := strings.Replace(both, "  container: {", "  ports: [{name: a}]\n  container: {command: [$(ports.a)], ", 1)
	taken := strings.NewReplacer("        image: web\n", "        image: web\n        ports: [{containerPort: 5000}]\n").Replace
	want := mustRun(t, options(taken(input)), output.JSON)
	require.Contains(t, want, `"5001"`)
	assert.JSONEq(t, want, mustRun(t, options(taken(mustRun(t, options(input), ""))), output.JSON))
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, value := range []string{"*hunter2", "{{hunter2}}", "!!int hunter2", "{~: hunter2}", "&hunter2 [*hunter2]", "@hunter2", `"hunter2`} {
		_, stderr, err := run(options("apiVersion: v1\nkind: Secret\nstringData:\n  password: "+value), "")
		require.Error(t, err, value)
		assert.Contains(t, stderr, "standard input:1: error: document 1: ")
		assert.NotContains(t, stderr, "hunter2")
	}
}

func toJSON(t *testing.T, text string) string {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return string(encoded)
}

func TestInputAsPeopleSaveIt(t *testing.T) {
	want := mustRun(t, options(both), output.JSON)
	require.Contains(t, want, "proxy-login")
	windows := strings.ReplaceAll(both, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	list := fmt.Sprintf(`{"apiVersion": "v1", "kind": "List", "items": [%s, %s]}`, toJSON(t, proxy), toJSON(t, web))
	listAsYAML, err := yaml.JSONToYAML([]byte(list))
	require.NoError(t, err)

	for name, input := range map[string]string{
		"CRLF and a BOM":       "\uFEFF" + windows,
		"PowerShell's UTF-16":  utf16,
		"files joined by cat":  "\uFEFF" + proxy + "\uFEFF---\n" + web,
		"empty documents":      "---\n\n---  \n" + proxy + "...\n--- # Source: web.yaml\n" + strings.TrimSpace(web),
		"a stream of JSON":     toJSON(t, proxy) + "\n" + strings.ReplaceAll(toJSON(t, web), "apps/v1", `apps\/v1`),
		"flow style":           "--- " + strings.Replace(toJSON(t, proxy), `"kind":`, "kind: ", 1) + "\n---\n" + web,
		"kubectl get -o json":  list,
		"kubectl get -o yaml":  string(listAsYAML),
		"anchors":              strings.NewReplacer("matchLabels: {", "matchLabels: &labels {", "labels: {app: web}", "labels: *labels").Replace(both),
		"an empty annotations": strings.Replace(both, "    spec:\n", "      annotations:\n    spec:\n", 1),
	} {
		t.Run(name, func(t *testing.T) {
			assert.JSONEq(t, want, mustRun(t, options(input), output.JSON))
			assert.JSONEq(t, want, mustRun(t, options(mustRun(t, options(input), output.YAML)), output.JSON), "by way of YAML")
		})
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for change, want := range map[[2]string]string{
		{"image: web", "image: web\n\targs: []"}:                                   "standard input:9: error: document 2: line 23: found a tab",
		{"image: web", "image: web\n        env: [{name: A, value: no}]"}:          "Deployment web: spec.template.spec.containers[0].env[0].value: must be of type string, not bool",
		{"image: web", "image: web\n        resources: {limits: {memory: 1GB}}"}:   "spec.template.spec.containers[0].resources.limits.memory: quantities must match",
		{"image: web", "image: web\n        args: {a: b}"}:                         "spec.template.spec.containers[0].args: must be of type []string, not object",
		{"name: app", "name: App"}:                                                 `spec.template.spec.containers[0].name: Invalid value: "App"`,
		{"labels: {app: web}", "labels: {app: other}"}:                             "spec.template.metadata.labels: Invalid value",
		{"kind: Deployment\n", "kind: deployment\n"}:                               "write apps/v1 and Deployment",
		{"podfitter.dev/v1alpha1", "podfitter.dev/v1"}:                             "write podfitter.dev/v1alpha1 and AuthProxy",
		{"kind: AuthProxy", "kind: AuthProxies"}:                                   "write podfitter.dev/v1alpha1 and AuthProxy",
		{"image: proxy", "image: proxy, arg: []"}:                                  `standard input:1: error: document 1: AuthProxy login: unknown field "spec.container.arg"`,
		{"image: proxy, ", ""}:                                                     "spec.container.image: is required",
		{"  container:", "  rolloutStrategy: none\n  container:"}:                  "spec.rolloutStrategy: should be one of [Workload None]",
		{"  container:", "  ports: [{name: a}, {name: a}]\n  container:"}:          "spec.ports[1]: Duplicate value: name=a",
		{"  container:", "  ports: [{name: a, fromApplication: b}]\n  container:"}: "document 2: Deployment web: admission would refuse the pod: PortMissing",
	} {
		stdout, stderr, err := run(options(strings.Replace(both, change[0], change[1], 1)), "")
		assert.ErrorAs(t, err, new(output.FoundError), change)
		assert.Contains(t, stderr, want)
		assert.Empty(t, stdout, "a pipe to kubectl must get nothing")
	}
}

func TestWarnings(t *testing.T) {
	for input, want := range map[string]string{
		both + "        futureField: 1\n":                        `warning: document 2: Deployment web: unknown field "spec.template.spec.containers[0].futureField"`,
		proxy + "---\n" + both:                                   "document 1: AuthProxy login: a later document replaces it",
		strings.Replace(both, "name: web}", "name: other}", 1):   "it selects no workload of namespace shop in the input",
		strings.Replace(both, "login}", "a, namespace: b}", 1):   "it selects no workload of namespace b",
		strings.ReplaceAll(both, "{name: login}", "{name: a.b}"): "",
	} {
		o := options(input)
		stdout, stderr, err := run(o, "")
		require.NoError(t, err)
		assert.Contains(t, stderr, want)
		assert.Equal(t, strings.Contains(input, "futureField"), strings.Contains(stdout, "futureField: 1"))

		o = options(input)
		o.WarningsAsErrors = true
		_, _, err = run(o, "")
		assert.Equal(t, want != "", err != nil, want)
	}
}

func TestHostileInputIsRefused(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 60 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for input, want := range map[string]string{
		string(bomb):                   "excessive aliasing",
		strings.Repeat("[", 100000):    "max depth",
		strings.Repeat(`{"a":`, 20000): "max depth",
		"kind: Pod\n# caf\xe9\n":       "line 2 is not UTF-8",
		"# nothing\n":                  "no objects",
	} {
		_, stderr, err := run(options(input), "")
		require.Error(t, err)
		assert.Contains(t, stderr+err.Error(), want)
	}
}

func TestDirectories(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "below"), 0o700))
	for name, text := range map[string]string{"web.YML": strings.TrimSpace(web), "notes.txt": "\t", "below/proxy.json": toJSON(t, proxy)} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	o := options("")
	o.Files = []string{dir}
	assert.Equal(t, web, mustRun(t, o, ""))
	o.Recursive = true
	assert.Contains(t, mustRun(t, o, ""), "name: proxy-login")
}

// FuzzEdit checks that editing the lines of any document equals patching its JSON.
func FuzzEdit(f *testing.F) {
	for _, rest := range []string{
		"",
		"\n        # Ours.\n\n      # More.\n      initContainers:\n        # First.\n        -\n          name: init\n          image: a\n\n# The end.",
		"        env: [{name: A, value: 'no'}, {name: LOGIN}, {name: B, value: ! 1}]",
		"        env: [{name: A, value: }, {name: B, value: $(LOGIN)}] # flow\n        args: [a b, \"\\n\\ta\", 'it''s', 0x]",
		"        env:\n        - name: LOGIN\n          value: >\n            a\n            # b\n\n        - {name: B}\n      initContainers: []",
		"        args:\n        - |+\n          a\n\n",
		"        args:\n        - |\n          a\n             \n        env:\nextra: [yes, 0644, 1:20, ~, 2026-01-02, '=', '<<', '-', 1e3]",
		"      - &b {name: b, image: b}\n      - {<<: *b, name: c}",
		"      - env: ~\n        name: b\n        image: b\n    metadata: {labels: {app: web}, annotations: {a: b}}",
	} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		document := strings.ReplaceAll(web+rest+"\n", "\r\n", "\n")
		asJSON, err := yaml.YAMLToJSON([]byte(document))
		if err != nil || len(split(&source{text: []byte(document)})) != 1 || !utf8.ValidString(rest) {
			return
		}
		want, notes, wantErr := run(options(proxy+"---\n"+document), output.JSON)
		for _, input := range []string{document, string(asJSON)} {
			edited, _, err := run(options(proxy+"---\n"+input), output.YAML)
			if require.Equal(t, wantErr == nil, err == nil, notes); err != nil {
				return
			}
			require.JSONEq(t, string(headerOf([]byte(want)).Items[1]), toJSON(t, strings.TrimPrefix(edited, proxy+"---\n")))
		}

		// Both went through nodes, so see too that nothing but the patch has changed.
		var before, after struct{ Extra json.RawMessage }
		require.NoError(t, json.Unmarshal(asJSON, &before))
		require.NoError(t, json.Unmarshal(headerOf([]byte(want)).Items[1], &after))
		if before.Extra != nil {
			require.JSONEq(t, string(before.Extra), string(after.Extra))
		}
	})
}
