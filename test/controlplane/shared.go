package controlplane

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shared is a control plane that a package's tests have in common. It starts for the first test that needs it.
type Shared struct {
	With Options
	// Running, if set, describes a manager that starts with it.
	Running *ManagerOptions

	*ControlPlane
	Manager *Manager

	once sync.Once
	err  error
}

// Start does its work once, and returns that outcome each time.
func (s *Shared) Start() error {
	s.once.Do(func() {
		ctx := context.Background()
		if s.ControlPlane, s.err = Start(ctx, s.With); s.err == nil && s.Running != nil {
			s.Manager, s.err = s.StartManager(ctx, *s.Running)
		}
	})
	return s.err
}

// Need starts the control plane, or skips a short test.
func (s *Shared) Need(tb testing.TB) *ControlPlane {
	tb.Helper()
	SkipIfShort(tb)
	require.NoError(tb, s.Start())
	return s.ControlPlane
}

// Main is the body of a TestMain. The tests mostly wait, so more of them can run in parallel than there are cores.
func Main(m *testing.M, parallel int, shared ...*Shared) {
	_ = flag.Set("test.parallel", strconv.Itoa(parallel)) // The testing package defines it.
	failed := m.Run() != 0
	for _, s := range shared {
		if failed && s.Manager != nil {
			fmt.Println(s.Manager.Logs())
		}
		if s.ControlPlane != nil {
			s.Stop()
		}
	}
}
