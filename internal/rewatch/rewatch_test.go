package rewatch

import (
	"net"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyAnOutageIsWaitedOut(t *testing.T) {
	forbidden, expired := apierrors.NewForbidden(schema.GroupResource{}, "", nil), apierrors.NewResourceExpired("")
	for name, c := range map[string]struct {
		down, refusing time.Duration
		refusal, want  error
		took           time.Duration
	}{
		"a restart":                       {time.Minute, time.Second, forbidden, nil, time.Minute + time.Second},
		"a missing right":                 {0, time.Hour, forbidden, forbidden, 0},
		"a missing right after a restart": {time.Minute, time.Hour, forbidden, forbidden, time.Minute + warmUp},
		"a version that is gone":          {time.Minute, time.Hour, expired, expired, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := outlast(t.Context(), func() (struct{}, error) {
				switch since := time.Since(began); {
				case since < c.down:
					return struct{}{}, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
				case since < c.down+c.refusing:
					return struct{}{}, c.refusal
				}
				return struct{}{}, nil
			})
			assert.Equal(t, c.want, err, name)
			assert.InDelta(t, c.took.Seconds(), time.Since(began).Seconds(), 0.5, name)
		})
	}
}
