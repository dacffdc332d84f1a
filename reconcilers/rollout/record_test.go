package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Anyone who may edit a workload can write its record. None may hold rollouts up for good, or lift the cap on attempts.
func FuzzRecordRoundTripsAndStaysInBounds(f *testing.F) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Add(record{}.next("abc", nil, 0, now).String(), "abc.1")
	f.Add(`{"v":1,"trigger":"abc.7","at":"2025-12-31T23:59:00+01:00","tries":2,"streak":5,"heldSince":"2025-12-31T00:00:00Z"}`, "")
	f.Fuzz(func(t *testing.T, annotation, inTemplate string) {
		r := parseRecord(annotation, now)
		if r != (record{}) {
			require.Equal(t, r.String(), parseRecord(r.String(), now).String())
			require.NotEmpty(t, r.String())
		}
		next := r.next("abc", []string{inTemplate}, r.triesAt("abc", now), now)
		require.NotEqual(t, inTemplate, next.Trigger)
		require.Equal(t, "abc", next.target())
		require.Positive(t, next.Tries)
		require.Positive(t, next.Streak)
		require.LessOrEqual(t, next.Streak, r.Streak+1)
		require.True(t, r.notBefore().Before(now.Add(maxSkew+maxBackoff)))
	})
}

func TestARecordThatPodfitterCannotHaveWrittenIsNone(t *testing.T) {
	for _, field := range []string{
		`"at":"2999-01-01T00:00:00Z"`, `"heldSince":"2999-01-01T00:00:00Z"`, `"at":"0000-01-01T00:00:00+01:00"`, `"tries":-9`, `"streak":9223372036854775807`,
	} {
		require.Zero(t, parseRecord(`{"v":1,"trigger":"abc.1",`+field+`}`, time.Now()), field)
	}
}
