// Package patch builds the JSON patch for a pod.
//
// Each operation touches only what it must, so fields that podfitter does not know
// survive. Each also updates the view, so a later mutator sees what an earlier one
// did, and asking for what is already so emits nothing.
package patch

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/podfitter/podfitter/internal/podview"
)

// Builder collects the changes to one pod.
type Builder struct {
	// Pod is the pod as patched so far. Change it only through the builder.
	Pod        *podview.Pod
	operations []jsonpatch.Operation
}

// Operations returns the patch.
func (b *Builder) Operations() []jsonpatch.Operation { return b.operations }

func (b *Builder) emit(operation, pointer string, value any) {
	if b.operations == nil {
		b.operations = make([]jsonpatch.Operation, 0, 16)
	}
	b.operations = append(b.operations, jsonpatch.NewOperation(operation, pointer, value))
}

// insert emits the addition of value to a list of the given length, which may not exist yet.
func insert[T any](b *Builder, list string, length, index int, value T) {
	switch {
	case length == 0:
		b.emit("add", list, []T{value})
	case index == length:
		b.emit("add", list+"/-", value)
	default:
		b.emit("add", list+"/"+strconv.Itoa(index), value)
	}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// SetAnnotation adds or overwrites an annotation.
func (b *Builder) SetAnnotation(key, value string) {
	metadata := &b.Pod.Metadata
	if current, set := metadata.Annotations[key]; set && current == value {
		return
	}
	if len(metadata.Annotations) == 0 {
		b.emit("add", "/metadata/annotations", map[string]string{key: value})
		metadata.Annotations = map[string]string{}
	} else {
		b.emit("add", "/metadata/annotations/"+pointerEscaper.Replace(key), value)
	}
	metadata.Annotations[key] = value
}

// ExtendGracePeriod makes the pod's termination grace period at least this long.
func (b *Builder) ExtendGracePeriod(seconds int64) {
	current := int64(30) // Kubernetes' default
	if b.Pod.Spec.GracePeriod != nil {
		current = *b.Pod.Spec.GracePeriod
	}
	if seconds > current {
		b.emit("add", "/spec/terminationGracePeriodSeconds", seconds)
		b.Pod.Spec.GracePeriod = new(seconds)
	}
}

// SetEmptyDir makes the named volume an emptyDir, adding it if need be.
func (b *Builder) SetEmptyDir(name string) {
	spec, volume := &b.Pod.Spec, podview.Volume{Name: name, EmptyDir: &struct{}{}}
	if i, existing := spec.Volume(name); existing == nil {
		insert(b, "/spec/volumes", len(spec.Volumes), len(spec.Volumes), volume)
		spec.Volumes = append(spec.Volumes, volume)
	} else if existing.EmptyDir == nil {
		b.emit("replace", "/spec/volumes/"+strconv.Itoa(i), volume)
		*existing = volume
	}
}

// SetVolume adds a volume. One of the same name stays unless replace is set.
func (b *Builder) SetVolume(volume *podview.EncodedVolume, replace bool) {
	spec := &b.Pod.Spec
	if i, existing := spec.Volume(volume.View.Name); existing == nil {
		insert(b, "/spec/volumes", len(spec.Volumes), len(spec.Volumes), volume.JSON)
		spec.Volumes = append(spec.Volumes, volume.View)
	} else if replace {
		b.emit("replace", "/spec/volumes/"+strconv.Itoa(i), volume.JSON)
		*existing = volume.View
	}
}

func (b *Builder) list(at podview.Position) (*[]podview.Container, string) {
	if at.Init {
		return &b.Pod.Spec.InitContainers, "/spec/initContainers"
	}
	return &b.Pod.Spec.Containers, "/spec/containers"
}

func (b *Builder) container(at podview.Position) *podview.Container {
	list, _ := b.list(at)
	return &(*list)[at.Index]
}

func (b *Builder) pointer(at podview.Position, field string) string {
	_, list := b.list(at)
	return list + "/" + strconv.Itoa(at.Index) + field
}

// own copies the lists that the builder changes, since an encoded container is shared.
func own(container *podview.Encoded) podview.Container {
	view := container.View
	view.Env = append(make([]podview.Variable, 0, len(view.Env)+4), view.Env...)
	view.VolumeMounts = slices.Clone(view.VolumeMounts)
	return view
}

// InsertContainer adds a container before the one now at that position.
func (b *Builder) InsertContainer(at podview.Position, container *podview.Encoded) {
	list, pointer := b.list(at)
	insert(b, pointer, len(*list), at.Index, container.JSON)
	*list = slices.Insert(*list, at.Index, own(container))
}

// ReplaceContainer swaps a container for another.
func (b *Builder) ReplaceContainer(at podview.Position, container *podview.Encoded) {
	b.emit("replace", b.pointer(at, ""), container.JSON)
	*b.container(at) = own(container)
}

// SetVariable overwrites a variable or adds it. The kubelet expands $(NAME) only from
// earlier variables, so a new one goes before the first that refers to it.
func (b *Builder) SetVariable(at podview.Position, name, value string) {
	container, variable := b.container(at), podview.Variable{Name: name, Value: value}
	found := false
	for i := range container.Env {
		if existing := &container.Env[i]; existing.Name == name {
			found = true
			if *existing != variable {
				b.emit("replace", b.pointer(at, "/env/"+strconv.Itoa(i)), variable)
				*existing = variable
			}
		}
	}
	if found {
		return
	}
	index := slices.IndexFunc(container.Env, func(other podview.Variable) bool {
		return strings.IndexByte(other.Value, '$') >= 0 && strings.Contains(other.Value, "$("+name+")")
	})
	if index < 0 {
		index = len(container.Env)
	}
	insert(b, b.pointer(at, "/env"), len(container.Env), index, variable)
	container.Env = slices.Insert(container.Env, index, variable)
}

// Mount mounts a volume on a directory, unless something is mounted there already.
func (b *Builder) Mount(at podview.Position, volume, dir string) {
	container := b.container(at)
	if slices.ContainsFunc(container.VolumeMounts, func(mount podview.Mount) bool { return path.Clean(mount.Path) == dir }) {
		return
	}
	mount := podview.Mount{Volume: volume, Path: dir}
	insert(b, b.pointer(at, "/volumeMounts"), len(container.VolumeMounts), len(container.VolumeMounts), mount)
	container.VolumeMounts = append(container.VolumeMounts, mount)
}
