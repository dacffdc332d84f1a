package limits

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/fixture"
)

func object(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	decoded := &unstructured.Unstructured{}
	require.NoError(t, decoded.UnmarshalJSON(fmt.Appendf(nil, format, args...)))
	return decoded
}

// refuses creates the object, and waits for its status to give the reason.
func (s target) refuses(t *testing.T, object *unstructured.Unstructured, reason string) {
	require.NoError(t, s.Client.Create(t.Context(), object))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		require.NoError(c, s.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		assert.Contains(c, fmt.Sprint(object.Object["status"]), reason)
	}, time.Minute, 100*time.Millisecond)
}

func (s target) workManifests(t *testing.T) {
	namespace := placement.MemberNamespace("local")
	require.NoError(t, s.CreateNamespace(t.Context(), namespace))
	s.refuses(t, object(t, `{"apiVersion":%q,"kind":"Work","metadata":{"namespace":%q,"name":"deep"},"spec":{"workload":{"manifests":[
		{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"default","name":"deep"},"extra":%s}]}}}`,
		placement.GroupVersion, namespace, nested(3000)), "levels deep")
}

func (s target) agentConfig(t *testing.T) {
	const agent = `{"apiVersion":"agent.k8s.elastic.co/v1alpha1","kind":"Agent","metadata":{"namespace":%q,"name":%q},"spec":{"version":"9.1.0","deployment":{},%s}}`
	namespace := s.Namespace(t)
	assert.ErrorContains(t, s.Client.Create(t.Context(), object(t, agent, namespace, "inline", `"config":`+nested(500))), "64 levels")

	for name, c := range map[string]struct{ text, reason string }{
		"deep":     {nested(9000), "64 levels"},
		"dotted":   {"? " + strings.Repeat("a.", 200_000) + "a\n: 1", "64 levels"},
		"aliased":  {"a: &a " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 3000) + "]", "larger than"},
		"repeated": {strings.Repeat("a:\n", 4000), "repeats a key"},
	} {
		require.NoError(t, s.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: fixture.Meta(namespace, name), StringData: map[string]string{"agent.yml": c.text}}))
		s.refuses(t, object(t, agent, namespace, name, fmt.Sprintf(`"configRef":{"secretName":%q}`, name)), c.reason)
	}
}

func (s target) optInPatterns(t *testing.T) {
	deployment := fixture.Deployment(s.Namespace(t), "web", 0)
	deployment.Annotations = map[string]string{"secret.reloader.stakater.com/reload": strings.Repeat("("+strings.Repeat("ab", 500)+"){1000},", 10)}
	require.NoError(t, s.Client.Create(t.Context(), deployment))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var events corev1.EventList
		require.NoError(c, s.Client.List(t.Context(), &events, client.InNamespace(deployment.Namespace)))
		assert.Contains(c, fmt.Sprint(events.Items), "too complex")
	}, 30*time.Second, 100*time.Millisecond)
}
