package ec2api_test

import (
	"crypto/x509"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

func TestAnImageWithoutRootsGetsSome(t *testing.T) {
	// A process reads its roots once, so the test needs one of its own.
	if os.Getenv("SSL_CERT_FILE") != os.DevNull {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(ec2.Environment("http://127.0.0.1:0"), "SSL_CERT_FILE="+os.DevNull, "SSL_CERT_DIR="+t.TempDir())
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	empty := func() bool {
		roots, err := x509.SystemCertPool()
		require.NoError(t, err)
		return roots.Equal(x509.NewCertPool())
	}
	require.True(t, empty())
	ec2api.TrustPublicRoots()
	assert.False(t, empty())
}
