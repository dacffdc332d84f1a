package patch

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/internal/vpccni"
)

// RequestAddress sets a container's request and limit for VPC addresses to 1.
func (b *Builder) RequestAddress(at podview.Position) {
	container := b.container(at)
	one := &podview.ResourceList{Addresses: new(resource.MustParse("1"))}
	set := func(pointer string, list *podview.ResourceList) {
		if list == nil {
			b.emit("add", b.pointer(at, pointer), one)
		} else if list.Addresses == nil || !list.Addresses.Equal(*one.Addresses) {
			b.emit("add", b.pointer(at, pointer+"/"+pointerEscaper.Replace(vpccni.Address)), one.Addresses)
		}
	}
	wanted := &podview.Resources{Limits: one, Requests: one}
	if container.Resources == nil {
		b.emit("add", b.pointer(at, "/resources"), wanted)
	} else {
		set("/resources/limits", container.Resources.Limits)
		set("/resources/requests", container.Resources.Requests)
	}
	container.Resources = wanted
}
