//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/install"
)

// config/samples/work.yaml names its Work, its namespace and its ConfigMap alike.
const greeting = "greeting"

var hubNamespace = placement.MemberNamespace("local")

func testWork(t *testing.T, c *cluster) {
	features := c.kubectl(t, "get", "--namespace", system, "deployment", install.Name, "--output=jsonpath={.spec.template.spec.containers[0].args[1]}")
	c.helm(t, "upgrade", install.Name, chart, "--reuse-values", "--set", "features={"+features[len("--features="):]+",work}", "--set", "work.pruneGrace=1s")
	c.kubectl(t, "apply", "--filename", checkout+"/config/samples/work.yaml")
	c.kubectl(t, "wait", "--namespace", hubNamespace, "work/"+greeting, "--for=condition=Available", timeoutFlag)

	key := client.ObjectKey{Namespace: greeting, Name: greeting}
	c.kubectl(t, "patch", "--namespace", greeting, "configmap", greeting, "--patch", `{"data":{"text":"drifted"}}`)
	eventually(t, func(collect *assert.CollectT) {
		var placed corev1.ConfigMap
		require.NoError(collect, c.Get(t.Context(), key, &placed))
		assert.Equal(collect, "hello", placed.Data["text"])
	})

	c.kubectl(t, "patch", "--namespace", hubNamespace, "work", greeting, "--type=json", "--patch", `[{"op":"remove","path":"/spec/workload/manifests/0"}]`)
	eventually(t, func(collect *assert.CollectT) {
		assert.True(collect, apierrors.IsNotFound(c.Get(t.Context(), key, &corev1.ConfigMap{})))
	})
}

func testWorkAfterUninstall(t *testing.T, c *cluster) {
	c.kubectl(t, "delete", "--namespace", hubNamespace, "work", greeting, timeoutFlag)
	var placed corev1.Namespace
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: greeting}, &placed))
	assert.Nil(t, placed.DeletionTimestamp)
}
