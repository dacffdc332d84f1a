//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/tools/toolcache"
)

const (
	checkout = "../.."
	chart    = checkout + "/config/chart"

	// No registry has this name, so an image that was not loaded cannot come from elsewhere.
	registry   = "podfitter.test/"
	imageTag   = "e2e"
	upgradeTag = "upgrade"
)

func image(name string) string { return registry + name + ":" + imageTag }

// loadImages wraps each program in an image built from scratch, so that nothing is pulled.
func (c *cluster) loadImages(t *testing.T) {
	t.Helper()
	t.Log("building images")
	podfitter, err := controlplane.Binary()
	require.NoError(t, err)
	proxy, err := toolcache.CloudSQLProxy.Path(t.Context())
	require.NoError(t, err)
	certManager, err := toolcache.CertManager.Path(t.Context())
	require.NoError(t, err)
	standIns := t.TempDir()
	_, err = output(toolcache.Go(t.Context(), "build", "-ldflags=-s -w", "-o", standIns, "../standin/..."))
	require.NoError(t, err)

	const anyProgram = "testdata/images/program.Dockerfile"
	var images []string
	for _, build := range []struct{ image, dockerfile, binary string }{
		{image("podfitter"), checkout + "/Dockerfile", podfitter},
		{registry + "podfitter:" + upgradeTag, checkout + "/Dockerfile", podfitter},
		{image("cloud-sql-proxy"), "testdata/images/cloud-sql-proxy.Dockerfile", proxy},
		{image("cert-manager"), anyProgram, certManager},
		{image("cloudsql"), anyProgram, filepath.Join(standIns, "cloudsql")},
		{image("app"), anyProgram, filepath.Join(standIns, "app")},
		{image("agent"), anyProgram, filepath.Join(standIns, "agent")},
	} {
		_, err := output(exec.CommandContext(t.Context(), "docker", "build", "--tag", build.image, "--file", build.dockerfile,
			"--build-arg", "PROGRAM="+filepath.Base(build.binary), filepath.Dir(build.binary)))
		require.NoError(t, err)
		images = append(images, build.image)
	}
	c.run(t, toolcache.Kind, append([]string{"load", "docker-image", "--name", clusterName}, images...)...)
}

func (c *cluster) installDependencies(t *testing.T) {
	t.Helper()
	t.Log("starting cert-manager and the stand-in for Cloud SQL")
	crds, err := toolcache.CertManagerCRDs(t.Context())
	require.NoError(t, err)
	c.kubectl(t, "apply", "--server-side", "--filename", crds, "--filename", checkout+"/config/crd")
	c.kubectl(t, "wait", "customresourcedefinitions", "--all", "--for=condition=Established", timeoutFlag)
	c.kubectl(t, "apply", "--filename", "testdata/dependencies.yaml")
	c.kubectl(t, "wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available", timeoutFlag)
}

// installChart changes nothing but the images and the features.
func (c *cluster) installChart(t *testing.T) {
	t.Helper()
	t.Log("installing the chart")
	c.helm(t, "install", install.Name, chart, "--create-namespace",
		"--set", "image.repository="+registry+"podfitter",
		"--set", "image.tag="+imageTag,
		"--set", "features={auth-proxy,config-hash,agent}",
		"--set", "authProxy.image="+image("cloud-sql-proxy"))
}
