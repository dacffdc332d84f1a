//go:build e2e && linux

// Package packets sends real packets through the enforcer, between network namespaces that it creates.
// The resolver, the enforcer and the control plane are the real programs, with the chart's RBAC rules.
package packets

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
)

const (
	timeout = time.Minute
	feature = "features={policy-endpoints}"
)

var (
	cluster  *controlplane.ControlPlane
	resolver *controlplane.Manager

	startOnce = sync.OnceValue(start)
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "8")
	code := m.Run()
	if resolver != nil && code != 0 {
		fmt.Println(resolver.Logs())
	}
	if cluster != nil {
		cluster.Stop()
	}
	os.Exit(code)
}

func start() (err error) {
	ctx := context.Background()
	if cluster, err = controlplane.Start(ctx, controlplane.Options{}); err != nil {
		return err
	}
	resolver, err = cluster.StartManager(ctx, controlplane.ManagerOptions{Args: []string{"--features=policy-endpoints"}, Values: []string{feature}})
	if err != nil {
		return err
	}
	return cluster.Client.Create(ctx, enforcerAccount())
}

func enforcerAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: install.DefaultSystemNamespace, Name: install.EnforcerName}}
}

func needCluster(tb testing.TB) {
	tb.Helper()
	if os.Geteuid() != 0 {
		tb.Skip("creating network namespaces needs root")
	}
	require.NoError(tb, startOnce())
}
