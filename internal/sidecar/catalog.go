package sidecar

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// Catalog holds the plan of every proxy resource.
type Catalog struct {
	// Kinds is empty while proxies are turned off.
	Kinds []*Kind
	// Limits holds what the LimitRanges will do to a proxy.
	Limits *watched.Table[DefaultLimits, watched.NoIndex]

	// tables has one for each of Kinds.
	tables []*watched.Table[Plan, slot]
	expectations
}

// NewCatalog returns an empty catalog.
func NewCatalog(kinds ...*Kind) *Catalog {
	c := &Catalog{Kinds: kinds, Limits: watched.NewTable[DefaultLimits, watched.NoIndex](nil)}
	c.expected = map[*expectation]struct{}{}
	for range kinds {
		c.tables = append(c.tables, watched.NewTable(func(plan *Plan) []slot { return plan.Selector.slots() }))
	}
	c.OnChange(c.arrived)
	return c
}

// Follow keeps the catalog equal to the cluster's resources.
func (c *Catalog) Follow(cluster *watched.Cluster) {
	watched.Follow(cluster, c.Limits, watched.Source[DefaultLimits]{List: &corev1.LimitRangeList{}, Row: DefaultLimitsOf})
	for i, kind := range c.Kinds {
		cluster.OnceInstalled(kind.Kind, func() {
			watched.Follow(cluster, c.tables[i], watched.Source[Plan]{List: kind.List, Need: watched.Always, Row: func(object client.Object) *Plan {
				object.SetManagedFields(nil)
				return c.filed(kind.Compile(object.(Resource)))
			}})
		})
	}
}

func (c *Catalog) table(kind *Kind) *watched.Table[Plan, slot] {
	return c.tables[slices.Index(c.Kinds, kind)]
}

// Set stores a plan.
func (c *Catalog) Set(plan *Plan) {
	c.table(plan.Kind).Set(plan.Resource.GetNamespace(), plan.Resource.GetName(), c.filed(plan))
}

// filed must come before the plan is shared.
func (c *Catalog) filed(plan *Plan) *Plan {
	if plan.Selector != nil {
		plan.Selector.file(func(slots []slot) int {
			var others []*Plan
			for _, slot := range slots {
				others = c.table(plan.Kind).Find(others, plan.Resource.GetNamespace(), slot)
			}
			return len(others)
		})
	}
	return plan
}

// Get returns the plan of a resource, or nil.
func (c *Catalog) Get(kind *Kind, namespace, name string) *Plan {
	return c.table(kind).Get(namespace, name)
}

// List returns a namespace's plans in order of title.
func (c *Catalog) List(namespace string) (plans []*Plan) {
	for _, table := range c.tables {
		plans = append(plans, table.List(namespace)...)
	}
	return SortPlans(plans)
}

// Namespaces lists, in order, those that have a proxy resource.
func (c *Catalog) Namespaces() (namespaces []string) {
	for _, table := range c.tables {
		namespaces = append(namespaces, table.Namespaces()...)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// OnChange is that of watched.Table.
func (c *Catalog) OnChange(listener func(before, after *Plan)) {
	for _, table := range c.tables {
		table.OnChange(listener)
	}
}

// Covers reports whether the namespace has a proxy resource.
func (c *Catalog) Covers(namespace string) bool {
	return slices.ContainsFunc(c.tables, func(table *watched.Table[Plan, slot]) bool { return table.Membership(namespace) != 0 })
}

// Match returns the plans that select the lineage, retiring ones too, in order of title.
func (c *Catalog) Match(namespace string, lineage workload.Lineage) []*Plan {
	var plans []*Plan
	for _, table := range c.tables {
		if table.Membership(namespace) == 0 {
			continue
		}
		plans = candidates(plans, table, namespace, workload.PodKind.Kind, lineage.Name, lineage.Labels)
		for _, owner := range lineage.Owners {
			var set labels.Set
			if owner.Workload != nil {
				set = owner.Workload.Labels
			}
			plans = candidates(plans, table, namespace, owner.Kind, owner.Name, set)
		}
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
	for key, value := range pod.Annotations() {
		if slices.ContainsFunc(selecting, func(plan *Plan) bool { return plan.Digest.Key == key }) {
			continue
		}
		for _, kind := range c.Kinds {
			name, ours := strings.CutPrefix(key, kind.AnnotationPrefix)
			if !ours {
				continue
			}
			if stored := c.Get(kind, pod.Namespace, name); stored == nil || len(stored.Invalid) == 0 && pod.Lineage.Complete() {
				plans = append(plans, kind.trace(pod.Namespace, name, value))
			}
		}
	}
	return plans
}

// SortPlans puts plans in the order that they claim ports and take in the pod, and drops repeats.
func SortPlans(plans []*Plan) []*Plan {
	slices.SortFunc(plans, func(a, b *Plan) int { return strings.Compare(a.Title, b.Title) })
	return slices.CompactFunc(plans, func(a, b *Plan) bool { return a.Title == b.Title })
}

func candidates(found []*Plan, table *watched.Table[Plan, slot], namespace, kind, name string, set labels.Set) []*Plan {
	found = table.Find(found, namespace, slot{kind: kind})
	if name != "" {
		found = table.Find(found, namespace, slot{kind: kind, name: name})
	}
	for label, value := range set {
		found = table.Find(found, namespace, slot{kind: kind, label: label, value: value})
	}
	return found
}

// Guard says where pods cannot be admitted without podfitter.
type Guard interface {
	Closed(namespace string) bool
	// OnChange adds a listener for when an answer of Closed may have changed.
	OnChange(func())
}
