package certs

import (
	"crypto/x509"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var fuzzSource, fuzzHosts = SelfSigned{Name: "test", Validity: time.Hour, AuthorityValidity: 24 * time.Hour}, []string{"podfitter.example"}

// midRotation has every part of a state.
func midRotation(f *testing.F, now time.Time) State {
	state, err := fuzzSource.Renew(State{}, fuzzHosts, now)
	require.NoError(f, err)
	state.Authority = nil
	state, err = fuzzSource.Renew(state, fuzzHosts, now)
	require.NoError(f, err)
	return state
}

func FuzzBundleTrustsWhatATLSClientWould(f *testing.F) {
	f.Add(midRotation(f, time.Now()).Roots.PEM())
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, pool := ParseBundle(data), x509.NewCertPool()
		pool.AppendCertsFromPEM(data)
		require.True(t, pool.Equal(bundle.Pool()))
		require.True(t, bundle.Equal(ParseBundle(bundle.PEM())))
	})
}

// However one key of the Secret is damaged, renewal ends in a state that serves and is stored as it is.
func FuzzDamagedSecretIsRepaired(f *testing.F) {
	now := time.Now()
	sound := midRotation(f, now).Encode()
	keys := slices.Sorted(maps.Keys(sound))
	for i := range keys {
		for j := range keys {
			f.Add(uint8(i), uint8(j), uint16(0), []byte(nil))
		}
	}
	f.Fuzz(func(t *testing.T, target, source uint8, offset uint16, damage []byte) {
		data := maps.Clone(sound)
		value := slices.Clone(sound[keys[int(source)%len(keys)]])
		copy(value[int(offset)%len(value):], damage)
		data[keys[int(target)%len(keys)]] = value

		state := Decode(data)
		for range 3 {
			renewed, err := fuzzSource.Renew(state.Advance(0, Delays{}, now), fuzzHosts, now)
			require.NoError(t, err)
			state = Decode(renewed.Encode())
			require.True(t, renewed.Equal(state))
		}
		require.True(t, state.Usable(fuzzHosts, now))
		require.Equal(t, Steady, state.Phase(now))
	})
}
