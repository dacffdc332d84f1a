package certs

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const day = 24 * time.Hour

var (
	epoch  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	hosts  = []string{"web.example", "10.0.0.1"}
	policy = SelfSigned{Name: "test", Validity: 30 * day, AuthorityValidity: 300 * day}
	delays = Delays{Propagation: time.Minute, Retirement: time.Hour}
)

func renewed(t *testing.T, s State, now time.Time) State {
	t.Helper()
	s, err := policy.Renew(s, hosts, now)
	require.NoError(t, err)
	return s
}

func TestFirstCertificateIsServedAtOnce(t *testing.T) {
	s := renewed(t, State{}, epoch)
	assert.Equal(t, Steady, s.Phase(epoch))
	assert.True(t, s.Usable(hosts, epoch))
	assert.True(t, s.Usable(hosts, epoch.Add(-10*time.Minute)), "a client's clock may be behind")
	assert.False(t, s.Usable([]string{"other.example"}, epoch))
	assert.False(t, s.Serving.Certificate().IsCA)
}

func TestLeafIsRenewedWithAThirdLeft(t *testing.T) {
	first := renewed(t, State{}, epoch)
	assert.True(t, first.Equal(renewed(t, first, epoch.Add(19*day))))

	second := renewed(t, first, epoch.Add(21*day))
	assert.False(t, second.Serving.Equal(first.Serving))
	assert.True(t, second.Roots.Equal(first.Roots))
	assert.Equal(t, Steady, second.Phase(epoch.Add(21*day)))
}

func TestRootIsPublishedThenUsedThenRetired(t *testing.T) {
	now := epoch.Add(201 * day)
	old := renewed(t, renewed(t, State{}, epoch), now.Add(-2*day))

	s := renewed(t, old, now)
	require.Equal(t, Publishing, s.Phase(now))
	assert.True(t, s.Serving.Equal(old.Serving))
	assert.Len(t, s.Roots, 2)
	assert.True(t, s.Equal(renewed(t, s.Advance(delays.Propagation-1, delays, now), now)))

	s = Decode(s.Encode()).Advance(delays.Propagation, delays, now)
	require.Equal(t, Retiring, s.Phase(now))
	assert.False(t, old.Roots.Trusts(s.Serving, now))
	assert.True(t, s.Roots.Trusts(old.Serving, now))
	assert.True(t, s.Equal(renewed(t, s.Advance(delays.Retirement-1, delays, now), now)))

	s = Decode(s.Encode()).Advance(delays.Retirement, delays, now)
	assert.Equal(t, Steady, s.Phase(now))
	assert.False(t, s.Roots.Trusts(old.Serving, now))
	assert.True(t, s.Usable(hosts, now))
}

func TestExpiredStateIsReplacedWithoutWaiting(t *testing.T) {
	now := epoch.Add(400 * day)
	s := renewed(t, renewed(t, State{}, epoch), now)
	assert.True(t, s.Usable(hosts, now))
	assert.Len(t, s.Roots, 1)
}

func TestOldNamesLastUntilTheNextRenewal(t *testing.T) {
	moved := []string{"new.example"}
	s, err := policy.Renew(renewed(t, State{}, epoch), moved, epoch)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"web.example", "10.0.0.1", "new.example"}, s.Serving.Hosts())

	s, err = policy.Renew(s, moved, epoch.Add(21*day))
	require.NoError(t, err)
	assert.Equal(t, moved, s.Serving.Hosts())
}

func TestLeafNeverOutlivesItsAuthority(t *testing.T) {
	authority, err := NewAuthority("test", epoch, day)
	require.NoError(t, err)
	leaf, err := Issue(authority, "test", hosts, epoch, 30*day)
	require.NoError(t, err)
	assert.Equal(t, authority.Certificate().NotAfter, leaf.Certificate().NotAfter)
}

func TestAnyDamagedKeyIsRepaired(t *testing.T) {
	for key := range renewed(t, State{}, epoch).Encode() {
		t.Run(key, func(t *testing.T) {
			data := renewed(t, State{}, epoch).Encode()
			data[key] = []byte("damaged")
			s := renewed(t, Decode(data), epoch)
			assert.True(t, s.Usable(hosts, epoch))
			assert.NotNil(t, s.Authority)
		})
	}
}

func TestAnotherFormatIsStillServed(t *testing.T) {
	data := renewed(t, State{}, epoch).Encode()
	data[formatKey] = []byte("2")
	s := Decode(data)
	assert.True(t, s.Usable(hosts, epoch))
	assert.Nil(t, s.Authority)
}

func TestAdopt(t *testing.T) {
	current, outside := renewed(t, State{}, epoch), renewed(t, State{}, epoch)
	delivered := func(key string, value []byte) map[string][]byte {
		data := State{Serving: outside.Serving, Roots: outside.Roots}.Encode()
		data[key] = value
		return data
	}

	for name, data := range map[string]map[string][]byte{
		"with its root":           delivered(rootsKey, outside.Roots.PEM()),
		"among unrelated roots":   delivered(rootsKey, renewed(t, State{}, epoch).Roots.With(outside.Roots...).PEM()),
		"with no root made known": delivered(rootsKey, nil),
	} {
		t.Run(name, func(t *testing.T) {
			s, err := current.Adopt(data, hosts, epoch)
			require.NoError(t, err)
			assert.True(t, s.Serving.Equal(current.Serving))
			assert.True(t, s.Next.Equal(outside.Serving))
			assert.True(t, s.Roots.Trusts(s.Next, epoch))
			assert.Len(t, s.Roots, 2)
			assert.Nil(t, s.Authority)
		})
	}

	for reason, attempt := range map[string]struct {
		data  map[string][]byte
		hosts []string
		now   time.Time
	}{
		"no certificate has been issued": {nil, hosts, epoch},
		"does not match":                 {delivered(privateKey, current.Serving.keyPEM), hosts, epoch},
		"unknown authority":              {delivered(rootsKey, current.Roots.PEM()), hosts, epoch},
		"not [other.example]":            {outside.Encode(), []string{"other.example"}, epoch},
		"expired":                        {outside.Encode(), hosts, epoch.Add(31 * day)},
	} {
		s, err := current.Adopt(attempt.data, attempt.hosts, attempt.now)
		assert.ErrorContains(t, err, reason)
		assert.True(t, s.Equal(current), reason)
	}
}

func TestAdoptFollowsIntermediates(t *testing.T) {
	ca := func(name string, parent *KeyPair) *KeyPair {
		template := &x509.Certificate{NotAfter: epoch.Add(day), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
		template.Subject.CommonName = name
		pair, err := sign(template, parent)
		require.NoError(t, err)
		return pair
	}
	root := ca("root", nil)
	intermediate := ca("intermediate", root)
	leaf, err := Issue(intermediate, "test", hosts, epoch, day)
	require.NoError(t, err)

	s, err := State{}.Adopt(map[string][]byte{
		certKey: append(leaf.certPEM, intermediate.certPEM...), privateKey: leaf.keyPEM, rootsKey: root.certPEM,
	}, hosts, epoch)
	require.NoError(t, err)
	assert.True(t, Decode(s.Encode()).Usable(hosts, epoch))
	assert.Equal(t, root.certPEM, s.Roots.PEM())
}

func TestPrintingAKeyPairShowsNoKey(t *testing.T) {
	pair := renewed(t, State{}, epoch).Serving
	want := fmt.Sprintf("serial %x, valid until 2030-01-31T00:00:00Z", pair.Certificate().SerialNumber)
	assert.Equal(t, want, fmt.Sprintf("%+v", pair))

	var log bytes.Buffer
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "pair", pair)
	assert.Contains(t, log.String(), `"pair":"`+want+`"`)
}
