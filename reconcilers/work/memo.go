package work

import (
	"bytes"
	"context"
	"crypto/sha256"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/manifest"
	"github.com/podfitter/podfitter/internal/placed"
)

// A controller that undoes every repair would otherwise be fought at full speed.
const (
	repairBurst    = 10
	repairInterval = 5 * time.Second
)

// outcome is what is reported about one manifest.
type outcome struct {
	// reason is that of the Applied condition or, under ReportDiff, of DiffReported.
	reason, message string
	drifts, diffs   []placement.Difference
	// warnings are the API server's, about the last write.
	warnings []string

	// These describe the object, if it was found.
	uid          types.UID
	owned        bool
	version      string
	generation   int64
	availability manifest.Availability
	mirrored     []byte

	// retry says that trying again may help although nothing has changed.
	retry bool
	// contested says that another Work has the object.
	contested bool
	// needsNamespace says that the object's namespace is missing or terminating.
	needsNamespace bool
}

func (o *outcome) applied() bool {
	return o.reason == placement.Applied || o.reason == placement.AppliedWithFailedDriftDetection
}

// conclusive reports whether the outcome follows from the object's content alone. A conflict depends on its field managers.
func (o *outcome) conclusive() bool {
	return !o.retry && !o.contested && o.reason != placement.ManifestApplyFailed
}

// terms is all that an outcome depends on, besides the manifest and the object.
type terms struct {
	strategy placement.ApplyStrategy
	mirror   bool
	owner    types.UID
	resource placed.Resource
}

// memo is an outcome and the evidence that it still holds.
type memo struct {
	outcome
	raw   []byte
	terms terms

	seen, namespaceSeen placed.Sighting
	fingerprint         [sha256.Size]byte
	edition             uint64
	retry               backoff.Retry
	repairs             *rate.Limiter
}

// place gives an item its outcome, without an API call if nothing has changed.
func (p *pass) place(ctx context.Context, it *item, settledBefore bool) {
	now := terms{p.work.Spec.ApplyStrategy, p.work.Spec.ReportBackStrategy.Type == placement.Mirror, p.record.UID, it.resource}
	m := it.memo
	known := m != nil && m.terms == now && bytes.Equal(m.raw, it.Raw)
	if !known {
		m = &memo{terms: now}
	}
	m.raw, it.memo = it.Raw, m
	defer func() {
		it.outcome = m.outcome
		if m.contested {
			p.awaitEdit()
		}
	}()

	seen, watchErr := p.watch(ctx, it.ref())
	if m.needsNamespace {
		if namespaceSeen := p.watchNamespace(ctx, it); namespaceSeen != m.namespaceSeen {
			m.namespaceSeen, m.retry = namespaceSeen, backoff.Retry{At: p.started}
		}
	}
	if known && !seen.ChangedSince(m.seen, m.version) && !m.retry.Due(p.started) && (!m.contested || m.edition == p.edition) {
		p.lookAgain(m.retry.At)
		return
	}
	if m.repairs != nil && m.repairs.Tokens() < 1 {
		p.lookAgain(time.Now().Add(time.Duration((1 - m.repairs.Tokens()) * float64(repairInterval))))
		return
	}

	attempt := &attempt{pass: p, item: it, settledBefore: settledBefore}
	if known {
		attempt.last = m
	}
	result := attempt.run(ctx)
	if known && attempt.wrote {
		if m.repairs == nil {
			m.repairs = rate.NewLimiter(rate.Every(repairInterval), repairBurst)
		}
		m.repairs.Allow()
	}
	if result.reason != m.reason && result.retry && ctx.Err() == nil {
		p.log.Info("Cannot place an object", "object", it.String(), "reason", result.reason, "message", result.message)
	}
	m.outcome, m.seen, m.fingerprint, m.edition = result, seen, attempt.fingerprint, p.edition
	if result.retry || watchErr != nil {
		m.retry.Fail(time.Now())
	} else {
		m.retry = backoff.Retry{}
	}
	p.lookAgain(m.retry.At)
}

// watchNamespace returns a sighting that changes when the namespace comes or goes. If it cannot be watched, the backoff has to do.
func (p *pass) watchNamespace(ctx context.Context, it *item) placed.Sighting {
	if len(p.Namespaces) > 0 {
		return placed.Sighting{}
	}
	seen, _ := p.watch(ctx, placed.Ref{Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), Name: it.Namespace})
	return seen
}
