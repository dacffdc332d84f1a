package certs

import (
	"crypto/x509"
	"time"
)

// Phase is a step in the replacement of a root.
type Phase string

const (
	// Steady means that only the serving certificate's root is trusted.
	Steady Phase = "Steady"
	// Publishing means that the next certificate waits for its root to reach clients.
	Publishing Phase = "Publishing"
	// Retiring means that old roots wait for every server to drop its old certificate.
	Retiring Phase = "Retiring"
)

// State is all that servers share about their certificate. Its methods return changed copies.
type State struct {
	// Serving is what servers present.
	Serving *KeyPair
	// Next replaces Serving once clients trust its root.
	Next *KeyPair
	// Authority signed the newest certificate. It is nil when certificates come from outside.
	Authority *KeyPair
	// Roots is what clients must trust.
	Roots Bundle
}

// Delays are how long each phase lasts once its roots are published.
type Delays struct {
	// Propagation is the time that a published root takes to reach every client.
	Propagation time.Duration
	// Retirement is the time that a new certificate takes to reach every server.
	Retirement time.Duration
}

// Phase says how far a rotation has come.
func (s State) Phase(now time.Time) Phase {
	switch {
	case s.Next != nil:
		return Publishing
	case len(s.Roots.Anchors(s.Serving, now)) < len(s.Roots):
		return Retiring
	default:
		return Steady
	}
}

// Usable reports whether clients that trust Roots accept Serving for these hosts.
func (s State) Usable(hosts []string, now time.Time) bool {
	return s.Roots.Trusts(s.Serving, now) && s.Serving.Covers(hosts)
}

// Equal reports whether both states hold the same certificates.
func (s State) Equal(other State) bool {
	return s.Serving.Equal(other.Serving) && s.Next.Equal(other.Next) &&
		s.Authority.Equal(other.Authority) && s.Roots.Equal(other.Roots)
}

// Offer takes in a leaf and its roots. The leaf is served at once if clients
// already trust it or there is nothing valid to lose; otherwise it waits as Next.
func (s State) Offer(leaf *KeyPair, roots Bundle, now time.Time) State {
	inUse := s.Roots.Anchors(s.Serving, now)
	if len(inUse) == 0 || inUse.Trusts(leaf, now) {
		s.Serving, s.Next = leaf, nil
	} else {
		s.Next = leaf
	}
	unexpired := s.Roots.Keep(func(root *x509.Certificate) bool { return !now.After(root.NotAfter) })
	s.Roots = unexpired.With(roots.Anchors(leaf, now)...)
	return s
}

// Advance ends the current phase if it has lasted long enough. held is how long
// the phase has been in force with all of Roots published.
func (s State) Advance(held time.Duration, delays Delays, now time.Time) State {
	working := s.Roots.Trusts(s.Serving, now)
	switch s.Phase(now) {
	case Publishing:
		if !s.Roots.Trusts(s.Next, now) {
			s.Next = nil
		} else if held >= delays.Propagation || !working {
			s.Serving, s.Next = s.Next, nil
		}
	case Retiring:
		if held >= delays.Retirement && working {
			s.Roots = s.Roots.Anchors(s.Serving, now)
		}
	case Steady:
	}
	return s
}
