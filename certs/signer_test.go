package certs

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSigner(t *testing.T) {
	const validity = 30 * time.Hour
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	authority, err := RenewAuthority(nil, "test", start, 2*validity)
	require.NoError(t, err)
	signer := Signer{Authority: authority, Name: "test", Validity: validity}
	renew := func(state State, at time.Duration, hosts ...string) State {
		state, err := signer.Renew(state, hosts, start.Add(at))
		require.NoError(t, err)
		return state
	}

	first := renew(State{}, 0, "*.a.svc", "192.0.2.1")
	assert.Equal(t, authority.Certificate(), first.Serving.Top(), "the chain ends in the CA")
	assert.ElementsMatch(t, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}, first.Serving.Certificate().ExtKeyUsage)
	assert.Equal(t, start.Add(20*time.Hour), signer.RenewalTime(first.Serving))
	assert.True(t, first.Equal(renew(first, 19*time.Hour, "192.0.2.1", "*.a.svc")))
	assert.False(t, first.Equal(renew(first, 20*time.Hour, "192.0.2.1", "*.a.svc")))
	assert.Equal(t, []string{"*.a.svc"}, renew(first, 0, "*.a.svc").Serving.Hosts(), "a name that is dropped leaves the certificate")

	last := renew(first, 55*time.Hour, "a")
	assert.True(t, last.Equal(renew(last, 59*time.Hour, "a")), "a leaf that ends with its CA is not issued over and over")
	_, err = signer.Renew(last, nil, start.Add(60*time.Hour))
	assert.ErrorContains(t, err, "expired")
	_, err = Signer{Authority: first.Serving}.Renew(State{}, nil, start)
	assert.ErrorContains(t, err, "not a CA")

	kept, err := RenewAuthority(authority, "test", start.Add(39*time.Hour), 100*validity)
	require.NoError(t, err)
	assert.Same(t, authority, kept, "a longer validity does not make a CA due")
	signer.Authority, err = RenewAuthority(authority, "test", start.Add(40*time.Hour), 2*validity)
	require.NoError(t, err)
	assert.NotSame(t, authority, signer.Authority)
}
