package serving

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/certs"
)

var (
	hosts  = []string{"podfitter.example"}
	delays = certs.Delays{Propagation: 4 * time.Second, Retirement: 12 * time.Second}
	policy = certs.SelfSigned{Name: "test", Validity: 90 * time.Second, AuthorityValidity: 200 * time.Second}
)

// world is a cluster that moves in steps of a second. Replicas may skip a step,
// and API servers learn of a caBundle up to three steps late.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    time.Time

	secret    map[string][]byte
	issued    map[string][]byte
	caBundles []certs.Bundle // newest first
	members   []*member
	leader    int
	writes    int
}

type member struct {
	replica
	source         Source
	ready, skipped bool
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		caBundles: make([]certs.Bundle, 4), members: make([]*member, 3),
	}
	w.reissue()
	for i := range w.members {
		w.restart(i)
	}
	return w
}

func (w *world) restart(i int) {
	w.members[i] = &member{hosts: hosts, delays: delays, source: []Source{SelfSigned, CertManager}[w.random.IntN(2)]}
}

// reissue does what cert-manager's self-signed issuer does: it replaces leaf and root together.
func (w *world) reissue() {
	state, err := certs.SelfSigned{Name: "outside", Validity: time.Hour, AuthorityValidity: time.Hour}.Renew(certs.State{}, hosts, w.now)
	require.NoError(w.t, err)
	w.issued = state.Encode()
}

func (w *world) disturb() {
	switch w.random.IntN(60) {
	case 0:
		w.secret = nil
	case 1:
		if keys := slices.Sorted(maps.Keys(w.secret)); len(keys) > 0 {
			w.secret[keys[w.random.IntN(len(keys))]] = []byte("damaged")
		}
	case 2, 3:
		w.restart(w.random.IntN(len(w.members)))
	case 4:
		w.secret = nil
		w.restart(w.random.IntN(len(w.members)))
	case 5:
		w.leader = w.random.IntN(len(w.members))
	case 6:
		w.reissue()
	case 7:
		w.issued = nil
		defer w.reissue()
		w.step()
	}
}

func (w *world) step() {
	w.now = w.now.Add(time.Second)
	for _, i := range w.random.Perm(len(w.members)) {
		if m := w.members[i]; !m.skipped && w.random.IntN(3) == 0 {
			m.skipped = true
		} else {
			m.skipped = false
			w.sync(m, i == w.leader)
		}
	}

	caBundle := w.caBundles[0]
	if state := certs.Decode(w.secret); state.Usable(hosts, w.now) {
		caBundle = state.Roots
	}
	w.caBundles = append([]certs.Bundle{caBundle}, w.caBundles[:3]...)

	for i, m := range w.members {
		accepted := !slices.ContainsFunc(slices.CompactFunc(slices.Clone(w.caBundles), certs.Bundle.Equal),
			func(roots certs.Bundle) bool { return !roots.Trusts(m.presented, w.now) })
		require.True(w.t, accepted || !m.ready, "at %s an API server refuses replica %d", w.now.Format(time.TimeOnly), i)
		m.ready = accepted
	}
}

func (w *world) sync(m *member, leading bool) {
	state := certs.Decode(w.secret)
	m.observePublished(w.caBundles[0], w.now)
	m.observeStored(state, w.now)
	next, _ := m.decide(state, leading, func(s certs.State, now time.Time) (certs.State, error) {
		if m.source == SelfSigned {
			return policy.Renew(s, hosts, now)
		}
		return s.Adopt(w.issued, hosts, now)
	}, w.now)
	if !next.Equal(state) {
		w.secret = next.Encode()
		w.writes++
	}
}

func TestNoReadyReplicaIsEverRefused(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 200 {
				w.disturb()
				w.step()
			}
			require.Greater(t, w.writes, 10, "the run should have rotated several times")

			// Left alone, replicas agree and stop writing, though their sources differ.
			quiet := 0
			for range 100 {
				before := w.writes
				w.step()
				if quiet++; w.writes != before {
					quiet = 0
				}
				if quiet == 20 {
					break
				}
			}
			require.Equal(t, 20, quiet)
			state := certs.Decode(w.secret)
			assert.Len(t, state.Roots, 1)
			assert.Equal(t, w.members[w.leader].source == SelfSigned, state.Authority != nil, "the leader's source wins")
			for _, m := range w.members {
				assert.True(t, m.ready)
				assert.True(t, m.presented.Equal(state.Serving))
			}
		})
	}
}

func TestRotationWaitsForCABundle(t *testing.T) {
	now := time.Now()
	renew := func(s certs.State, now time.Time) (certs.State, error) { return policy.Renew(s, hosts, now) }
	state, err := renew(certs.State{}, now)
	require.NoError(t, err)
	r := replica{hosts: hosts, delays: delays}
	r.observePublished(state.Roots, now)
	after := func(wait time.Duration) certs.Phase {
		r.observeStored(state, now)
		now = now.Add(wait)
		state, err = r.decide(state, true, renew, now)
		require.NoError(t, err)
		return state.Phase(now)
	}

	state.Authority = nil
	require.Equal(t, certs.Publishing, after(0))
	assert.Equal(t, certs.Publishing, after(10*delays.Propagation))
	r.observePublished(state.Roots, now)
	assert.Equal(t, certs.Publishing, after(delays.Propagation-1))
	assert.Equal(t, certs.Retiring, after(1))
}
