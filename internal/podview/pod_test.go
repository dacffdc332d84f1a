package podview_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/test/fixture"
)

// Whatever the API server can send, the fast decoder must read as the standard one does.
func FuzzViewEqualsTheStandardDecoding(f *testing.F) {
	for seed := range 50 {
		f.Add(fixture.PodJSON(fixture.NewRandom(seed).Pod("shop", "web")))
	}
	f.Add([]byte(`{"metadata":{"annotations":{"a\"\\\u2028":"<\ud83d\ude00\u0000>"}},"spec":{"containers":[{"command":["\\\"]}"],"args":["é\\"]}]}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		var template corev1.PodTemplateSpec
		if json.Unmarshal(input, &template) != nil {
			return
		}
		canonical, err := json.Marshal(&template)
		require.NoError(t, err)
		var want podview.Pod
		require.NoError(t, json.Unmarshal(canonical, &want))
		require.Equal(t, &want, podview.Of(&template))
	})
}
