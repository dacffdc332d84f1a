//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testOAuth2Proxy applies the sample with nothing changed but its images and addresses.
func testOAuth2Proxy(t *testing.T, c *cluster) {
	const namespace, page = "login", `200 "the dashboard\n"`
	c.kubectl(t, "create", "namespace", namespace)
	c.apply(t, namespace, "issuer.yaml")
	issuer := c.rolledOut(t, namespace, "issuer")[0]

	sample, err := os.ReadFile(checkout + "/config/samples/proxies/oauth2-proxy.yaml")
	require.NoError(t, err)
	manifest := filepath.Join(t.TempDir(), "sample.yaml")
	require.NoError(t, os.WriteFile(manifest, []byte(strings.NewReplacer(
		"quay.io/oauth2-proxy/oauth2-proxy:v7.15.1", image("oauth2-proxy"),
		"hashicorp/http-echo:1.0", image("web"),
		"https://login.example.com", "http://"+issuer.Status.PodIP+":8080/oidc",
		"https://dashboard.example.com", "http://dashboard",
	).Replace(string(sample))), 0o600))
	c.kubectl(t, "apply", "--namespace", namespace, "--filename", manifest)
	c.kubectl(t, "wait", "--namespace", namespace, "authproxy/login", "--for=condition=UpToDate", timeoutFlag)
	dashboard := c.rolledOut(t, namespace, "dashboard")[0]

	visit := func(urls ...string) []string {
		args := append([]string{"exec", "--namespace", namespace, issuer.Name, "--container=browser", "--", "/program"}, urls...)
		return strings.Split(strings.TrimSpace(c.kubectl(t, args...)), "\n")
	}
	eventually(t, func(collect *assert.CollectT) {
		assert.Regexp(collect, "^403 ", visit("http://dashboard/")[0], "anonymous")
	})
	assert.Equal(t, []string{page, page}, visit("http://dashboard/oauth2/start?rd=/", "http://dashboard/"), "signing in, then signed in")
	assert.Regexp(t, "^unreachable", visit("http://" + dashboard.Status.PodIP + ":8080/")[0], "going around the proxy")

	c.kubectl(t, "patch", "--namespace", namespace, "secret", "login", "--patch", `{"stringData":{"OAUTH2_PROXY_COOKIE_SECRET":"fedcba9876543210"}}`)
	c.kubectl(t, "wait", "--namespace", namespace, "pod/"+dashboard.Name, "--for=delete", timeoutFlag)
	c.kubectl(t, "delete", "namespace", namespace, "--wait=false")
}
