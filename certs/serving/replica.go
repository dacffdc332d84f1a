package serving

import (
	"crypto/x509"
	"time"

	"github.com/podfitter/podfitter/certs"
)

// replica is what one process remembers, and its decisions. It times every wait
// on its own clock, so skew between replicas, or a restart, only lengthens one.
type replica struct {
	hosts  []string
	delays certs.Delays

	// stored is the last sound state seen in the Secret, in force since phaseBegan.
	stored     certs.State
	phase      certs.Phase
	phaseBegan time.Time
	// presented is what the servers present. It can trail stored.Serving.
	presented *certs.KeyPair
	// published holds the roots that clients have been given, and publishedAt when each first was.
	published   certs.Bundle
	publishedAt map[string]time.Time
}

// renewal brings the certificates in a state up to date. On error it returns a state that is still safe to store.
type renewal func(certs.State, time.Time) (certs.State, error)

func (r *replica) observePublished(roots certs.Bundle, now time.Time) {
	since := make(map[string]time.Time, len(roots))
	for _, root := range roots {
		first, seen := r.publishedAt[string(root.Raw)]
		if !seen {
			first = now
		}
		since[string(root.Raw)] = first
	}
	r.published, r.publishedAt = roots, since
}

// publishedFor returns the roots that clients have had for at least this long.
func (r *replica) publishedFor(duration time.Duration, now time.Time) certs.Bundle {
	return r.published.Keep(func(root *x509.Certificate) bool {
		return now.Sub(r.publishedAt[string(root.Raw)]) >= duration
	})
}

// held is how long the stored phase has been in force with all its roots published.
func (r *replica) held(now time.Time) time.Duration {
	held := now.Sub(r.phaseBegan)
	for _, root := range r.stored.Roots {
		since, published := r.publishedAt[string(root.Raw)]
		if !published {
			return 0
		}
		held = min(held, now.Sub(since))
	}
	return held
}

// observeStored takes in the Secret's state, and presents its certificate unless
// that would trade one that clients accept for one that some may not yet.
func (r *replica) observeStored(state certs.State, now time.Time) {
	if !state.Roots.Trusts(state.Serving, now) {
		return
	}
	if phase := state.Phase(now); phase != r.phase || !state.Roots.Equal(r.stored.Roots) {
		r.phase, r.phaseBegan = phase, now
	}
	r.stored = state
	if !state.Serving.Covers(r.hosts) {
		return
	}

	working := r.published.Anchors(r.presented, now)
	if len(working) == 0 || working.Trusts(state.Serving, now) ||
		r.publishedFor(r.delays.Propagation, now).Trusts(state.Serving, now) {
		r.presented = state.Serving
	}
}

// decide returns what the Secret should hold, given the state just observed. Any
// replica replaces a state that it cannot serve, but only the leader rotates one
// that works, so replicas with different settings do not undo each other.
func (r *replica) decide(state certs.State, leading bool, renew renewal, now time.Time) (certs.State, error) {
	if state.Usable(r.hosts, now) {
		if !leading {
			return state, nil
		}
		return renew(state.Advance(r.held(now), r.delays, now), now)
	}

	// Other replicas may be presenting certificates under any of these roots.
	state.Roots = state.Roots.With(r.stored.Roots...).With(r.published...)
	if !state.Roots.Trusts(state.Serving, now) {
		state.Serving = r.presented
	}
	// A certificate that works for other hosts still gets its orderly replacement.
	var held time.Duration
	if state.Next != nil && r.publishedFor(r.delays.Propagation, now).Trusts(state.Next, now) {
		held = r.delays.Propagation
	}
	return renew(state.Advance(held, r.delays, now), now)
}
