// Package intake bounds the memory and time that requests to the webhooks can take.
//
// Size alone is no bound: three bytes of JSON can decode to a container of four
// hundred, and any number of requests can arrive at once.
package intake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/podfitter/podfitter/internal/jsonshape"
	"github.com/podfitter/podfitter/webhooks"
)

const (
	// These are well beyond two objects of the size that etcd stores. The depth is the API server's own limit.
	maxDepth   = 10_000
	maxItems   = 100_000
	maxMembers = 500_000

	// A usual review is within these, and never waits behind others.
	smallBytes  = 64 << 10
	smallValues = 1000
	// A rare large review should not stay in memory.
	maxPooledBytes = 256 << 10

	// bodyBudget is for the large bodies in memory, and decodeBudget for what they are estimated to become.
	bodyBudget   = 32 << 20
	decodeBudget = 64 << 20
	costOfByte   = 8
	costOfItem   = 2048
	costOfMember = 128

	// patience is the webhooks' timeout. The API server has given up by then.
	patience = 5 * time.Second
)

// Limits are shared by the handlers that they guard. The zero value is ready.
type Limits struct {
	once             sync.Once
	bodies, decoding *semaphore.Weighted
}

type refusal struct {
	code   int
	reason string
}

var (
	tooLarge = &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the review is larger than %d bytes", webhooks.MaxReviewBytes)}
	tooDeep  = &refusal{http.StatusBadRequest, fmt.Sprintf("the review is nested more than %d levels deep", maxDepth)}
	tooMany  = &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the review has more than %d list items or %d fields", maxItems, maxMembers)}
	tooSlow  = &refusal{http.StatusRequestTimeout, "the review did not arrive whole and in time"}
	tooBusy  = &refusal{http.StatusServiceUnavailable, "too many large reviews are under way"}
)

// Guard answers what exceeds a limit with an HTTP error, which leaves the decision to the failurePolicy.
func (l *Limits) Guard(next http.Handler) http.Handler {
	l.once.Do(func() { l.bodies, l.decoding = semaphore.NewWeighted(bodyBudget), semaphore.NewWeighted(decodeBudget) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refused := l.serve(w, r, next); refused != nil {
			w.Header().Set("Connection", "close")
			http.Error(w, refused.reason, refused.code)
		}
	})
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (l *Limits) serve(w http.ResponseWriter, r *http.Request, next http.Handler) *refusal {
	// Only a writer without a connection refuses a deadline. The server lifts this one at the end of the body.
	deadline := time.Now().Add(patience)
	_ = http.NewResponseController(w).SetReadDeadline(deadline)

	size := r.ContentLength
	if size < 0 {
		size = webhooks.MaxReviewBytes
	}
	if size > webhooks.MaxReviewBytes {
		return tooLarge
	}
	if size > smallBytes {
		if !acquire(r.Context(), l.bodies, size, deadline) {
			return tooBusy
		}
		defer l.bodies.Release(size)
	}
	body := new(bytes.Buffer)
	if size <= maxPooledBytes {
		body = buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)
		body.Reset()
	}
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, size)); errors.As(err, new(*http.MaxBytesError)) {
		return tooLarge
	} else if err != nil {
		return tooSlow
	}

	if values := valuesAtMost(body.Bytes()); body.Len() > smallBytes || values > smallValues {
		cost, refused := costOf(body.Bytes(), values)
		if refused != nil {
			return refused
		}
		if !acquire(r.Context(), l.decoding, cost, deadline) {
			return tooBusy
		}
		defer l.decoding.Release(cost)
		// A client that does not read its reply must not keep its share.
		_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(patience))
	}
	r.Body = io.NopCloser(body)
	next.ServeHTTP(w, r)
	return nil
}

// valuesAtMost overestimates, in a fraction of the time that measuring takes.
func valuesAtMost(body []byte) int {
	return bytes.Count(body, []byte(",")) + bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("["))
}

func costOf(body []byte, values int) (int64, *refusal) {
	// So few can exceed no limit, whatever their shape.
	shape := jsonshape.Shape{Items: values}
	if values > maxDepth {
		shape = jsonshape.Of(body)
	}
	switch {
	case shape.Depth > maxDepth:
		return 0, tooDeep
	case shape.Items > maxItems || shape.Members > maxMembers:
		return 0, tooMany
	}
	return int64(min(costOfByte*len(body)+costOfItem*shape.Items+costOfMember*shape.Members, decodeBudget)), nil
}

func acquire(ctx context.Context, budget *semaphore.Weighted, amount int64, deadline time.Time) bool {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return budget.Acquire(ctx, amount) == nil
}
