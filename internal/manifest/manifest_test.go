package manifest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	require.NoError(t, err)
	return raw
}

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var decoded unstructured.Unstructured
	require.NoError(t, decoded.UnmarshalJSON(toJSON(t, text)))
	return &decoded
}

func desired(t *testing.T, text string) *Desired {
	t.Helper()
	d, err := Parse(toJSON(t, text)).Decode()
	require.NoError(t, err)
	return d
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`[]`: "not a Kubernetes object",
		`{apiVersion: v1, kind: Pod, metadata: {name: 7}}`:                   "not a Kubernetes object",
		`{apiVersion: ../v1, kind: Pod, metadata: {name: a}}`:                `apiVersion "../v1"`,
		`{kind: Pod, metadata: {name: a}}`:                                   `apiVersion ""`,
		`{apiVersion: v1, Kind: Pod, metadata: {name: a}}`:                   "kind is missing",
		`{apiVersion: v1, kind: Pod}`:                                        "metadata.name is missing",
		`{apiVersion: v1, kind: Pod, metadata: {generateName: a}}`:           "generateName",
		`{apiVersion: v1, kind: Pod, metadata: {name: a/status}}`:            `metadata.name "a/status"`,
		`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: "a/b"}}`: `metadata.namespace "a/b"`,
	} {
		assert.ErrorContains(t, Parse(toJSON(t, text)).Err, want, text)
	}
	assert.NoError(t, Parse(toJSON(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "system:a", generateName: a}}`)).Err)
}

func listOf(ids []placement.Identifier) *List {
	var manifests []placement.Manifest
	for _, id := range ids {
		manifests = append(manifests, placement.Manifest{Raw: fmt.Appendf(nil,
			`{"apiVersion":"%s/%s","kind":%q,"metadata":{"namespace":%q,"name":%q}}`, id.Group, id.Version, id.Kind, id.Namespace, id.Name)})
	}
	return NewList(manifests)
}

func TestStaleEqualsAPlainSearchThatIgnoresVersions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func() (ids []placement.Identifier) {
		for range random.IntN(20) {
			ids = append(ids, placement.Identifier{Group: pick("a", "b"), Version: pick("v1", "v2"), Kind: pick("A", "B"), Namespace: pick("", "m", "n"), Name: pick("x", "y")})
		}
		return ids
	}
	for range 300 {
		listed := some()
		var record, want []placement.AppliedResource
		for _, id := range some() {
			record = append(record, placement.AppliedResource{Identifier: id})
			if !slices.ContainsFunc(listed, func(l placement.Identifier) bool {
				return l.Group == id.Group && l.Kind == id.Kind && l.Name == id.Name && (l.Namespace == id.Namespace || id.Namespace == "")
			}) {
				want = append(want, placement.AppliedResource{Identifier: id})
			}
		}
		require.Equal(t, want, listOf(listed).Stale(record))
	}
}

func BenchmarkStale(b *testing.B) {
	for _, size := range []int{500, 5000, 50000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var ids []placement.Identifier
			var record []placement.AppliedResource
			for i := range size {
				ids = append(ids, placement.Identifier{Group: "a", Version: "v1", Kind: "A", Namespace: "n", Name: fmt.Sprint(i)})
				record = append(record, placement.AppliedResource{Identifier: ids[i]})
			}
			list := listOf(ids[:size/2])
			for b.Loop() {
				list.Stale(record)
			}
		})
	}
}

func TestWavesPutWhatIsNeededFirst(t *testing.T) {
	for want, kind := range []string{
		"Namespace", "CustomResourceDefinition.apiextensions.k8s.io", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
		"Deployment.apps", "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "Service.serving.knative.dev",
	} {
		assert.Equal(t, want, Wave(schema.ParseGroupKind(kind)), kind)
	}
}

func TestDecodeStripsWhatTheMemberSets(t *testing.T) {
	plain := desired(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}`)
	exported := desired(t, `{apiVersion: v1, kind: ConfigMap, data: {k: v}, status: {a: b}, metadata: {name: a, uid: u, resourceVersion: "1",
		creationTimestamp: null, ownerReferences: [{name: o}], annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}}`)
	assert.Equal(t, plain.Object, exported.Object)
	assert.Equal(t, plain.Hash, exported.Hash)
	assert.Equal(t, []string{"metadata.ownerReferences has no effect"}, exported.Notes)
	// The hash is stored on objects, by KubeFleet's agent too. This is sha256sum of the compared part.
	assert.Equal(t, "3c65892f4bb53a0e08fa497252d75d6146f3ed9a24a925f83aa5536296fa4563", plain.Hash)

	for text, want := range map[string]string{
		`{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {a: 1}}}`:                             "metadata.labels must hold strings only",
		`{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {podfitter.dev/recreate: nay}}}`: `annotation podfitter.dev/recreate must be "true" or "false"`,
		`{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: 1234}}`:                 "data and stringData must hold strings only",
	} {
		_, err := Parse(toJSON(t, text)).Decode()
		assert.EqualError(t, err, want)
	}
}
