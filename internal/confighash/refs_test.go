package confighash

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/internal/podview"
)

func refsOf(t *testing.T, spec string) []Ref {
	t.Helper()
	var template corev1.PodTemplateSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &template.Spec), spec)
	return RefsOf(&podview.Of(&template).Spec)
}

func mounted(volume, mount string) string {
	return `volumes: [{name: v, ` + volume + `}], containers: [{volumeMounts: [{name: v, mountPath: /v, ` + mount + `}]}]`
}

// brief writes a ref as kind/name[:key], with ? if it is optional and in brackets if it is not read.
func brief(refs []Ref) string {
	var all []string
	for _, ref := range refs {
		text := strings.TrimSuffix(stampKinds[ref.Kind]+ref.Name+":"+ref.Key, ":")
		if !ref.Required {
			text += "?"
		}
		if !ref.Read {
			text = "(" + text + ")"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestEveryWayOfConsumingCounts(t *testing.T) {
	for spec, want := range map[string]string{
		`containers: [{env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: k}}}]}]`:                  "configmap/c:k",
		`initContainers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k, optional: true}}}]}]`: "secret/s:k?",
		`containers: [{envFrom: [{secretRef: {name: s}}, {configMapRef: {name: c, optional: true}}]}]`:       "configmap/c? secret/s",
		`containers: [{envFrom: [{secretRef: {name: s}}]}, {envFrom: [{secretRef: {name: s}}]}]`:             "secret/s",

		mounted(`configMap: {name: c}`, ``):                                 "configmap/c",
		mounted(`secret: {secretName: s, optional: true}`, ``):              "secret/s?",
		mounted(`secret: {secretName: s, items: [{key: k, path: p}]}`, ``):  "secret/s:k",
		mounted(`configMap: {name: c}`, `subPath: app.conf`):                "(configmap/c) configmap/c:app.conf?",
		mounted(`configMap: {name: c}`, `subPathExpr: $(FILE)`):             "configmap/c",
		mounted(`configMap: {name: c}`, `subPath: ..data/app.conf`):         "configmap/c",
		mounted(`csi: {driver: d, nodePublishSecretRef: {name: s}}`, ``):    "secret/s",
		mounted(`azureFile: {secretName: s, shareName: x}`, ``):             "secret/s",
		mounted(`rbd: {image: i, monitors: [m], secretRef: {name: s}}`, ``): "secret/s",

		mounted(`configMap: {name: c, items: [{key: a, path: dir/a}, {key: b, path: dirty}]}`, `subPath: dir/`):        "configmap/c:a (configmap/c:b)",
		mounted(`projected: {sources: [{configMap: {name: c}}, {secret: {name: s, items: [{key: k, path: p}]}}]}`, ``): "configmap/c secret/s:k",

		`volumes: [{name: unmounted, configMap: {name: c}}], imagePullSecrets: [{name: s}]`:                                       "",
		strings.ReplaceAll(mounted(`projected: {sources: [{configMap: {name: c}}]}`, ``), "name: v,", "name: kube-api-access-x,"): "",
	} {
		assert.Equal(t, want, brief(refsOf(t, spec)), spec)
	}
}
