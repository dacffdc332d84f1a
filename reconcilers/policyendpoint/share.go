package policyendpoint

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
)

const (
	// sliceCapacity bounds each of a slice's three lists, and so what one pod's change sends to every node.
	sliceCapacity = 200
	// An entry counts once more for so many ports and exceptions, so that a full slice can still be stored.
	detailsPerEntry = 20
)

// share is one slice's part of one list.
type share[T any] struct {
	kept, fresh, stale []T
	key                func(T) string
}

// entries is the list, sorted, at some point between the old and the new.
func (s share[T]) entries(withFresh, withStale bool) []T {
	entries := slices.Clone(s.kept)
	if withFresh {
		entries = append(entries, s.fresh...)
	}
	if withStale {
		entries = append(entries, s.stale...)
	}
	slices.SortFunc(entries, func(a, b T) int { return strings.Compare(s.key(a), s.key(b)) })
	return entries
}

func (s share[T]) endsEmpty() bool { return len(s.kept)+len(s.fresh) == 0 }

// deal leaves each wanted entry in the list that holds it, and puts the rest where there is room.
// It returns a share for each list, and more if they are full.
func deal[T any](lists [][]T, wanted []T, key func(T) string, weight func(T) int, capacity int) []share[T] {
	homeless := make(map[string]T, len(wanted))
	for _, entry := range wanted {
		homeless[key(entry)] = entry
	}
	shares, loads := make([]share[T], len(lists)), make([]int, len(lists))
	for i, list := range lists {
		s := share[T]{key: key, kept: make([]T, 0, len(list))}
		for _, entry := range list {
			id := key(entry)
			if _, ok := homeless[id]; ok {
				s.kept = append(s.kept, entry)
				loads[i] += weight(entry)
				delete(homeless, id)
			} else {
				s.stale = append(s.stale, entry)
			}
		}
		shares[i] = s
	}
	i := 0
	for _, id := range slices.Sorted(maps.Keys(homeless)) {
		for i < len(shares) && loads[i] >= capacity {
			i++
		}
		if i == len(shares) {
			shares, loads = append(shares, share[T]{key: key}), append(loads, 0)
		}
		shares[i].fresh = append(shares[i].fresh, homeless[id])
		loads[i] += weight(homeless[id])
	}
	return shares
}

func targetWeight(endpoints.Target) int { return 1 }

func peerWeight(peer endpoints.Peer) int {
	return 1 + (len(peer.Ports)+len(peer.Except))/detailsPerEntry
}

func targetKey(target endpoints.Target) string {
	return target.Name + " " + target.Namespace + " " + target.PodIP + " " + target.HostIP
}

func peerKey(peer endpoints.Peer) string {
	key := append(make([]byte, 0, 64), peer.CIDR...)
	key = append(append(key, ' '), peer.DomainName...)
	for _, hole := range peer.Except {
		key = append(append(key, '!'), hole...)
	}
	for _, port := range peer.Ports {
		key = append(append(key, ' '), port.Protocol...)
		for _, number := range []*int32{port.Port, port.EndPort} {
			if key = append(key, ':'); number != nil {
				key = strconv.AppendInt(key, int64(*number), 10)
			}
		}
	}
	return string(key)
}
