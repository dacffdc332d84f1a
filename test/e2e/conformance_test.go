//go:build e2e && conformance

package e2e

import (
	"encoding/xml"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/tools/toolcache"
)

const (
	defaultCases = 112
	// cyclonusImage is the name that cyclonus gives its pods' image. Ours is loaded under it, so none is pulled.
	cyclonusImage = "mfenwick100/cyclonus-worker:latest"
	reports       = checkout + "/dist/conformance"
)

var cyclonusFlags = flag.String("cyclonus", "", "flags for tools/cyclonus, separated by spaces")

// TestConformance runs cyclonus against an installation that has no other feature.
func TestConformance(t *testing.T) {
	c := createCluster(t, "podfitter-conformance")
	c.kubectl(t, "taint", "nodes", c.controlPlane(), "node-role.kubernetes.io/control-plane-")
	c.load(t, nil, append(sharedImages(t, buildStandIns(t)), cyclonusBuild(t)))
	c.startPeers(t)
	c.kubectl(t, "apply", "--namespace", guarded, "--filename", samplePolicy)
	c.awaitStrangersAdmitted(t)

	c.kubectl(t, "apply", "--server-side", "--filename", checkout+"/config/crd/networking.k8s.aws_policyendpoints.yaml")
	c.helm(t, "install", install.Name, chart, "--create-namespace",
		"--set", "image.repository="+registry+"podfitter", "--set", "image.tag="+imageTag, "--set", "features={policy-endpoints}")
	c.awaitSampleEnforced(t)
	c.kubectl(t, "wait", "deployments", "--all", "--namespace=kube-system", "--for=condition=Available", timeoutFlag)

	t.Run("cyclonus", func(t *testing.T) { runCyclonus(t, c) })
	t.Run("turning the feature off removes the rules", func(t *testing.T) {
		c.helm(t, "upgrade", install.Name, chart, "--reuse-values", "--set", "features={config-hash},certSource=self-signed")
		testPolicyWithoutEnforcer(t, c)
	})
}

func cyclonusBuild(t *testing.T) imageBuild {
	t.Helper()
	dir := t.TempDir()
	for name, tool := range map[string]toolcache.Tool{"agnhost": toolcache.Agnhost, "worker": toolcache.CyclonusWorker} {
		path, err := tool.Path(t.Context())
		require.NoError(t, err)
		program, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), program, 0o755)) //nolint:gosec // It is a program.
	}
	return imageBuild{cyclonusImage, "testdata/images/cyclonus.Dockerfile", filepath.Join(dir, "worker")}
}

func runCyclonus(t *testing.T, c *cluster) {
	cyclonus, err := toolcache.Cyclonus.Path(t.Context())
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(reports))
	require.NoError(t, os.MkdirAll(reports, 0o750))
	log, err := os.Create(reports + "/cyclonus.log")
	require.NoError(t, err)
	defer log.Close()

	t.Log("running cyclonus: see dist/conformance/cyclonus.log")
	cmd := exec.CommandContext(t.Context(), cyclonus, append(strings.Fields(*cyclonusFlags), "-junit-results-file", reports+"/junit.xml")...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+c.kubeconfig), log, log
	require.NoError(t, cmd.Run())

	// Failed cases do not change the exit status.
	results, err := os.ReadFile(reports + "/junit.xml")
	require.NoError(t, err)
	var suite struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testcase"`
	}
	require.NoError(t, xml.Unmarshal(results, &suite))
	var failed []string
	for _, result := range suite.Cases {
		if result.Failure != nil {
			failed = append(failed, result.Name)
		}
	}
	t.Logf("%d of %d cases passed", len(suite.Cases)-len(failed), len(suite.Cases))
	assert.Empty(t, failed)
	assert.Equal(t, defaultCases, len(suite.Cases), "cases that ran") //nolint:testifylint // Len would print them all.
}
