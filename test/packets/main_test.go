//go:build e2e && linux

// Package packets sends real packets through the enforcer, between network namespaces that it creates.
// The resolver, the enforcer and the control plane are the real programs, with the chart's RBAC rules.
package packets

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	timeout = time.Minute
	feature = "features={policy-endpoints}"
)

var (
	cluster       = &controlplane.Shared{Running: &controlplane.ManagerOptions{Args: []string{"--features=policy-endpoints"}, Values: []string{feature}}}
	createAccount = sync.OnceValue(func() error { return cluster.Client.Create(context.Background(), enforcerAccount()) })
)

func TestMain(m *testing.M) { controlplane.Main(m, 8, cluster) }

func enforcerAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{Namespace: install.DefaultSystemNamespace, Name: install.EnforcerName}
}

func needCluster(tb testing.TB) {
	tb.Helper()
	if os.Geteuid() != 0 {
		tb.Skip("creating network namespaces needs root")
	}
	cluster.Need(tb)
	require.NoError(tb, createAccount())
}
