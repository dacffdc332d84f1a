package controlplane

import (
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const failedTestLogLines = 100

// SkipIfShort leaves a test that needs a control plane out of a short run.
func SkipIfShort(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("needs a control plane")
	}
}

// New starts a control plane that stops when the test ends.
func New(tb testing.TB, options Options) *ControlPlane {
	tb.Helper()
	SkipIfShort(tb)
	c, err := Start(tb.Context(), options)
	require.NoError(tb, err)
	tb.Cleanup(c.Stop)
	return c
}

// RunManager starts a manager that is killed when the test ends. A failed test shows the end of its log.
func (c *ControlPlane) RunManager(tb testing.TB, options ManagerOptions) *Manager {
	tb.Helper()
	m, err := c.StartManager(tb.Context(), options)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		m.Kill()
		if tb.Failed() {
			tb.Logf("the end of podfitter's log:\n%s", tail(m.Logs(), failedTestLogLines))
		}
	})
	return m
}

var notInNamespaceName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace creates a namespace named after the test, ready for pods.
func (c *ControlPlane) Namespace(tb testing.TB) string {
	tb.Helper()
	name := notInNamespaceName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(tb.Name(), "Test")), "-")
	name = strings.TrimLeft(name[:min(len(name), 20)]+"-"+strings.ToLower(rand.Text()[:5]), "-")
	require.NoError(tb, c.CreateNamespace(tb.Context(), name))
	return name
}
