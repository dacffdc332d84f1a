// Package watched keeps small, indexed summaries of cluster objects current.
//
// An informer would hold the objects themselves. A Table holds only the row that
// its owner makes of each one, and hands out rows without copying, so rows must
// never be changed once stored.
package watched

import (
	"maps"
	"slices"
	"sync"
)

// Table holds rows by namespace and name, and by any number of index keys of type K.
type Table[T any, K comparable] struct {
	keys      func(*T) []K
	listeners []func(before, after *T)

	mu         sync.RWMutex
	namespaces map[string]*shard[T, K]
	revision   uint64
}

type shard[T any, K comparable] struct {
	rows    map[string]*T
	index   map[K][]*T
	members uint64
}

// NoIndex is the key type of a table that is only read by name.
type NoIndex struct{}

// NewTable returns an empty table. keys may be nil.
func NewTable[T any, K comparable](keys func(*T) []K) *Table[T, K] {
	if keys == nil {
		keys = func(*T) []K { return nil }
	}
	return &Table[T, K]{keys: keys, namespaces: map[string]*shard[T, K]{}}
}

// OnChange adds a listener, which must not block. It gets nil for a row that
// did not or does not exist. Add all listeners before the table is filled.
func (t *Table[T, K]) OnChange(listener func(before, after *T)) {
	t.listeners = append(t.listeners, listener)
}

// Get returns the row, or nil.
func (t *Table[T, K]) Get(namespace, name string) *T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if s := t.namespaces[namespace]; s != nil {
		return s.rows[name]
	}
	return nil
}

// Find appends the rows that have the key to found.
func (t *Table[T, K]) Find(found []*T, namespace string, key K) []*T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.find(found, namespace, key)
}

func (t *Table[T, K]) find(found []*T, namespace string, key K) []*T {
	if s := t.namespaces[namespace]; s != nil {
		return append(found, s.index[key]...)
	}
	return found
}

// AtOnce lets no row change during the search, which must use the table only through the Find that it is given.
func (t *Table[T, K]) AtOnce(search func(find func(found []*T, namespace string, key K) []*T)) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	search(t.find)
}

// List returns a namespace's rows in no order.
func (t *Table[T, K]) List(namespace string) []*T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if s := t.namespaces[namespace]; s != nil {
		return slices.AppendSeq(make([]*T, 0, len(s.rows)), maps.Values(s.rows))
	}
	return nil
}

// Namespaces lists the namespaces that have rows.
func (t *Table[T, K]) Namespaces() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Keys(t.namespaces))
}

// Membership changes whenever the namespace gains or loses a row, and is zero while it has none.
func (t *Table[T, K]) Membership(namespace string) uint64 {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if s := t.namespaces[namespace]; s != nil {
		return s.members
	}
	return 0
}

// Set stores a row, or removes it if row is nil, and tells the listeners.
func (t *Table[T, K]) Set(namespace, name string, row *T) {
	before := t.swap(namespace, name, row)
	if before == nil && row == nil {
		return
	}
	for _, listener := range t.listeners {
		listener(before, row)
	}
}

func (t *Table[T, K]) swap(namespace, name string, row *T) (before *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.namespaces[namespace]
	if s == nil {
		s = &shard[T, K]{rows: map[string]*T{}, index: map[K][]*T{}}
		t.namespaces[namespace] = s
	}
	if before = s.rows[name]; before != nil {
		delete(s.rows, name)
		for _, key := range t.keys(before) {
			s.index[key] = slices.DeleteFunc(s.index[key], func(other *T) bool { return other == before })
			if len(s.index[key]) == 0 {
				delete(s.index, key)
			}
		}
	}
	if row != nil {
		s.rows[name] = row
		for _, key := range t.keys(row) {
			s.index[key] = append(s.index[key], row)
		}
	}
	if (before == nil) != (row == nil) {
		t.revision++
		s.members = t.revision
	}
	if len(s.rows) == 0 {
		delete(t.namespaces, namespace)
	}
	return before
}

// names lists what the table holds in one namespace, or in all if namespace is empty.
func (t *Table[T, K]) names(namespace string) map[objectName]struct{} {
	t.mu.RLock()
	defer t.mu.RUnlock()
	names := map[objectName]struct{}{}
	for shardNamespace, s := range t.namespaces {
		if namespace == "" || namespace == shardNamespace {
			for name := range s.rows {
				names[objectName{shardNamespace, name}] = struct{}{}
			}
		}
	}
	return names
}

type objectName struct{ namespace, name string }
