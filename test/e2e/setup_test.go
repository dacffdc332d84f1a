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

const anyProgram = "testdata/images/program.Dockerfile"

// imageBuild wraps a program in an image built from scratch, so that nothing is pulled.
type imageBuild struct{ image, dockerfile, binary string }

func (c *cluster) loadImages(t *testing.T) {
	t.Helper()
	t.Log("building images")
	proxy, err := toolcache.CloudSQLProxy.Path(t.Context())
	require.NoError(t, err)
	certManager, err := toolcache.CertManager.Path(t.Context())
	require.NoError(t, err)
	oauth2Proxy, err := toolcache.OAuth2Proxy.Path(t.Context())
	require.NoError(t, err)
	issuer, err := toolcache.OIDCIssuer.Path(t.Context())
	require.NoError(t, err)
	standIns := buildStandIns(t)

	c.load(t, nil, sharedImages(t, standIns))
	c.load(t, []string{"--nodes", c.worker()}, []imageBuild{
		{image("cloud-sql-proxy"), "testdata/images/cloud-sql-proxy.Dockerfile", proxy},
		{image("cert-manager"), anyProgram, certManager},
		{image("oauth2-proxy"), anyProgram, oauth2Proxy},
		{image("oidc-issuer"), anyProgram, issuer},
		{image("web"), anyProgram, filepath.Join(standIns, "web")},
		{image("cloudsql"), anyProgram, filepath.Join(standIns, "cloudsql")},
		{image("app"), anyProgram, filepath.Join(standIns, "app")},
		{image("agent"), anyProgram, filepath.Join(standIns, "agent")},
	})
}

func buildStandIns(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	_, err := output(toolcache.Go(t.Context(), "build", "-ldflags=-s -w", "-o", dir, "../standin/..."))
	require.NoError(t, err)
	return dir
}

// sharedImages are those that run on both nodes.
func sharedImages(t *testing.T, standIns string) []imageBuild {
	t.Helper()
	podfitter, err := controlplane.Binary()
	require.NoError(t, err)
	return []imageBuild{
		{image("podfitter"), checkout + "/Dockerfile", podfitter},
		{registry + "podfitter:" + upgradeTag, checkout + "/Dockerfile", podfitter},
		{image("peer"), anyProgram, filepath.Join(standIns, "peer")},
	}
}

func (c *cluster) load(t *testing.T, kindFlags []string, builds []imageBuild) {
	t.Helper()
	args := append([]string{"load", "docker-image", "--name", c.name}, kindFlags...)
	for _, build := range builds {
		_, err := output(exec.CommandContext(t.Context(), "docker", "build", "--tag", build.image, "--file", build.dockerfile,
			"--build-arg", "PROGRAM="+filepath.Base(build.binary), filepath.Dir(build.binary)))
		require.NoError(t, err)
		args = append(args, build.image)
	}
	c.run(t, toolcache.Kind, args...)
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
		"--set", "features={auth-proxy,config-hash,agent,policy-endpoints}",
		"--set", "authProxy.image="+image("cloud-sql-proxy"))
}
