package workload

import (
	"hash/crc32"
	"maps"
	"slices"
	"sync/atomic"
)

// siblings lets the pods of one controller share what they have in common, which is most
// of a row. It remembers one recent pod for each of a fixed number of controllers.
type siblings [1024]atomic.Pointer[Pod]

// share takes a pod that is not stored yet, or nil.
func (s *siblings) share(pod *Pod) *Pod {
	if pod == nil || len(pod.Owners) == 0 {
		return pod
	}
	slot := &s[crc32.ChecksumIEEE([]byte(pod.Owners[0].UID))%uint32(len(s))]
	if sibling := slot.Load(); sibling != nil {
		if maps.Equal(pod.Labels, sibling.Labels) {
			pod.Labels = sibling.Labels
		}
		shareIfEqual(&pod.Owners, sibling.Owners)
		shareIfEqual(&pod.Containers, sibling.Containers)
		shareIfEqual(&pod.Config, sibling.Config)
		shareIfEqual(&pod.annotations, sibling.annotations)
	}
	slot.Store(pod)
	return pod
}

func shareIfEqual[T comparable](own *[]T, other []T) {
	if slices.Equal(*own, other) {
		*own = other
	}
}
