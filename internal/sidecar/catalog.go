package sidecar

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// Catalog holds the plan of every proxy resource.
type Catalog struct {
	*watched.Table[Plan, slot]
	// Limits holds what the LimitRanges will do to a proxy.
	Limits *watched.Table[DefaultLimits, watched.NoIndex]
	// Trace returns a retiring plan for the resource that wrote a pod's annotation,
	// or nil for any other annotation. It is nil while proxies are turned off.
	Trace func(namespace, key, value string) *Plan

	expecting atomic.Int32
	mu        sync.Mutex
	expected  map[*expectation]struct{}
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	c := &Catalog{Limits: watched.NewTable[DefaultLimits, watched.NoIndex](nil), expected: map[*expectation]struct{}{}}
	c.Table = watched.NewTable(func(plan *Plan) []slot { return plan.Selector.slots() })
	c.OnChange(c.arrived)
	return c
}

// Covers reports whether the namespace has a proxy resource.
func (c *Catalog) Covers(namespace string) bool { return c.Membership(namespace) != 0 }

// Match returns the plans that select the lineage, retiring ones too, in order of name.
func (c *Catalog) Match(namespace string, lineage workload.Lineage) []*Plan {
	if !c.Covers(namespace) {
		return nil
	}
	plans := c.candidates(nil, namespace, workload.PodKind.Kind, lineage.Name, lineage.Labels)
	for _, owner := range lineage.Owners {
		var set labels.Set
		if owner.Workload != nil {
			set = owner.Workload.Labels
		}
		plans = c.candidates(plans, namespace, owner.Kind, owner.Name, set)
	}
	plans = slices.DeleteFunc(plans, func(plan *Plan) bool {
		_, selected := plan.Selector.Match(lineage)
		return !selected
	})
	return SortPlans(plans)
}

// Arrange fits the plans into a pod of the namespace.
func (c *Catalog) Arrange(namespace string, pod *podview.Pod, plans []*Plan) (*Layout, *Refusal) {
	return Arrange(pod, plans, c.Limits.List(namespace))
}

// Next returns the layout of the unit's next pod, or why that pod would be denied.
func (c *Catalog) Next(unit *workload.Unit) (*Layout, *Refusal) {
	if unit.Template == nil {
		return &Layout{}, nil
	}
	return c.Arrange(unit.Namespace, unit.Template, c.Match(unit.Namespace, unit.Next))
}

// Abandoned returns a retiring plan for each proxy that the pod was given by a
// resource that is now gone, or certainly no longer selects it.
func (c *Catalog) Abandoned(pod workload.Member, selecting []*Plan) (plans []*Plan) {
	if c.Trace == nil {
		return nil
	}
	for key, value := range pod.Annotations() {
		if slices.ContainsFunc(selecting, func(plan *Plan) bool { return plan.Digest.Key == key }) {
			continue
		}
		plan := c.Trace(pod.Namespace, key, value)
		if plan == nil {
			continue
		}
		if stored := c.Get(pod.Namespace, plan.Resource.GetName()); stored == nil || stored.Invalid == nil && pod.Lineage.Complete() {
			plans = append(plans, plan)
		}
	}
	return plans
}

// SortPlans puts plans in the order that they claim ports and take in the pod, and drops repeats.
func SortPlans(plans []*Plan) []*Plan {
	slices.SortFunc(plans, func(a, b *Plan) int { return strings.Compare(a.Title, b.Title) })
	return slices.CompactFunc(plans, func(a, b *Plan) bool { return a.Title == b.Title })
}

func (c *Catalog) candidates(found []*Plan, namespace, kind, name string, set labels.Set) []*Plan {
	found = c.Find(found, namespace, slot{kind: kind})
	if name != "" {
		found = c.Find(found, namespace, slot{kind: kind, name: name})
	}
	for label, value := range set {
		found = c.Find(found, namespace, slot{kind: kind, label: label, value: value})
	}
	return found
}

// expectationTimeout ends the wait for a write that was validated and then failed.
const expectationTimeout = 500 * time.Millisecond

type expectation struct {
	namespace, name string
	generation      int64
	done            chan struct{}
}

// Expect notes that a resource has passed validation and is about to be stored.
// The pod in the same manifest could otherwise overtake it.
func (c *Catalog) Expect(namespace, name string, generation int64) {
	e := &expectation{namespace, name, generation, make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected[e] = struct{}{}
	c.expecting.Add(1)
	time.AfterFunc(expectationTimeout, func() { c.settle(func(other *expectation) bool { return other == e }) })
}

func (c *Catalog) arrived(_, plan *Plan) {
	if plan != nil {
		c.settle(func(e *expectation) bool {
			resource := plan.Resource
			return e.namespace == resource.GetNamespace() && e.name == resource.GetName() && e.generation <= resource.GetGeneration()
		})
	}
}

func (c *Catalog) settle(test func(*expectation) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := range c.expected {
		if test(e) {
			delete(c.expected, e)
			c.expecting.Add(-1)
			close(e.done)
		}
	}
}

// AwaitExpected returns once the catalog has what it was told to expect in the namespace.
func (c *Catalog) AwaitExpected(ctx context.Context, namespace string) {
	if c.expecting.Load() == 0 {
		return
	}
	var pending []*expectation
	c.mu.Lock()
	for e := range c.expected {
		if e.namespace == namespace {
			pending = append(pending, e)
		}
	}
	c.mu.Unlock()
	for _, e := range pending {
		select {
		case <-e.done:
		case <-ctx.Done():
		}
	}
}

// Guard says where pods cannot be admitted without podfitter.
type Guard interface {
	Closed(namespace string) bool
	// OnChange adds a listener for when an answer of Closed may have changed.
	OnChange(func())
}
