package agent

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/podfitter/podfitter/internal/elastic"
)

const (
	// patience is how long a first answer may take before the status says that it is awaited.
	patience = 5 * time.Second
	// taskTimeout bounds all the calls of one inquiry, paging included.
	taskTimeout = 5 * time.Minute
	firstRetry  = time.Second
	maxRetry    = time.Minute
)

// errUnanswered is what an inquiry gives once patience has run out.
var errUnanswered = errors.New("waiting for an answer")

// inquiry is a question to Elasticsearch or Kibana. It runs beside the workers, so a
// service that hangs delays only the Agents that asked it.
type inquiry struct {
	began time.Time

	mu       sync.Mutex
	running  bool
	answers  int
	answered time.Time
	value    any
	err      error
}

// question describes an inquiry whose answer is a T.
type question[T any] struct {
	// id tells this Agent's questions apart. An answer is kept for as long as its id is asked for.
	id   string
	call func(context.Context) (T, error)
	// unsatisfying, if set, picks the answers that are asked for again, as errors are.
	unsatisfying func(T) bool
}

// ask returns the latest answer without blocking, and wakes the Agent when there is a newer one.
func ask[T any](p *pass, q question[T]) (T, error) {
	i := p.memory.inquiries[q.id]
	if i == nil {
		i = p.earlier.inquiries[q.id]
	}
	if i == nil {
		i = &inquiry{began: p.now}
	}
	p.memory.inquiries[q.id] = i

	i.mu.Lock()
	defer i.mu.Unlock()
	value, _ := i.value.(T)
	if !i.running && (i.answers == 0 || i.err != nil || q.unsatisfying != nil && q.unsatisfying(value)) {
		if retry := i.answered.Add(retryDelay(i.answers, i.err)); p.now.Before(retry) {
			p.lookAgainAt(retry)
		} else {
			i.start(p, func(ctx context.Context) (any, error) { return q.call(ctx) })
		}
	}
	if i.answers > 0 {
		return value, i.err
	}
	if end := i.began.Add(patience); p.now.Before(end) {
		p.lookAgainAt(end)
		return value, errNoNews
	}
	return value, errUnanswered
}

func (i *inquiry) start(p *pass, call func(context.Context) (any, error)) {
	i.running = true
	r, key := p.Reconciler, keyOf(p.agent)
	r.Cluster.Go(func(ctx context.Context, _ func()) {
		ctx, cancel := context.WithTimeout(ctx, taskTimeout)
		defer cancel()
		value, err := call(ctx)
		i.mu.Lock()
		i.running, i.answers, i.answered, i.value, i.err = false, i.answers+1, time.Now(), value, err
		i.mu.Unlock()
		r.wake(0, key)
	})
}

// retryDelay backs off further from a service that is failing than from one that waits for a person.
func retryDelay(answers int, err error) time.Duration {
	limit := pollInterval
	if failed, isCall := errors.AsType[*elastic.CallError](err); isCall && failed.Status != http.StatusUnauthorized && failed.Status != http.StatusNotFound {
		limit = maxRetry
	}
	return min(firstRetry<<min(max(answers-1, 0), 10), limit)
}

// shared lets Agents that ask the same at the same time make one set of calls.
// The key must cover the credentials.
func shared[T any](r *Reconciler, key string, call func() (T, error)) (T, error) {
	value, err, _ := r.calls.Do(key, func() (any, error) { return call() })
	return value.(T), err
}

// turns lets one task at a time work on a subject.
type turns struct {
	// busy maps a subject to a channel that is closed when its task ends.
	busy sync.Map
}

func (t *turns) take(ctx context.Context, subject string) (release func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := t.busy.LoadOrStore(subject, mine)
		if !taken {
			return func() {
				t.busy.Delete(subject)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, errors.New("no reply came in time")
		}
	}
}
