// Package confighash says which ConfigMaps and Secrets a pod consumes, and
// whether they have changed since it was born.
package confighash

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/podfitter/podfitter/internal/podview"
)

// Kind is ConfigMap or Secret.
type Kind uint8

// The kinds, in the order that stamps list them.
const (
	ConfigMap Kind = iota
	Secret
)

var kinds = [...]Kind{ConfigMap, Secret}

func (k Kind) String() string {
	if k == Secret {
		return "Secret"
	}
	return "ConfigMap"
}

// Object names a ConfigMap or Secret in the pod's namespace.
type Object struct {
	Kind Kind
	Name string
}

func (o Object) String() string { return o.Kind.String() + " " + o.Name }

// Compare orders objects by kind, then name.
func (o Object) Compare(other Object) int {
	return cmp.Or(cmp.Compare(o.Kind, other.Kind), strings.Compare(o.Name, other.Name))
}

// Ref is one use that a pod makes of an object.
type Ref struct {
	Object
	// Key is empty for the whole object.
	Key string
	// Read means that a container sees the content.
	Read bool
	// Required means that the pod cannot start without it.
	Required bool
}

// Every pod has this volume. Counting it would roll the whole cluster when its CA is rotated.
const serviceAccountVolumePrefix = "kube-api-access-"

// RefsOf lists a pod's uses of config, sorted by object and key.
func RefsOf(spec *podview.Spec) []Ref {
	refs := make([]Ref, 0, 8)
	for _, container := range spec.All() {
		for _, variable := range container.Env {
			if variable.From != nil {
				refs = appendKey(refs, ConfigMap, variable.From.ConfigMap)
				refs = appendKey(refs, Secret, variable.From.Secret)
			}
		}
		for _, source := range container.EnvFrom {
			if ref := source.ConfigMapRef; ref != nil {
				refs = append(refs, Ref{Object: Object{ConfigMap, ref.Name}, Read: true, Required: ref.Optional == nil || !*ref.Optional})
			}
			if ref := source.SecretRef; ref != nil {
				refs = append(refs, Ref{Object: Object{Secret, ref.Name}, Read: true, Required: ref.Optional == nil || !*ref.Optional})
			}
		}
		// The kubelet sets up only the volumes that are mounted.
		for _, mount := range container.VolumeMounts {
			if _, volume := spec.Volume(mount.Volume); volume != nil && !strings.HasPrefix(volume.Name, serviceAccountVolumePrefix) {
				refs = appendVolume(refs, volume, mount.SubPath)
			}
		}
	}
	return slices.Compact(sortRefs(refs))
}

func sortRefs(refs []Ref) []Ref {
	slices.SortFunc(refs, func(a, b Ref) int {
		if order := a.Compare(b.Object); order != 0 {
			return order
		}
		return strings.Compare(a.Key, b.Key)
	})
	return refs
}

func appendKey(refs []Ref, kind Kind, ref *podview.KeyRef) []Ref {
	if ref == nil {
		return refs
	}
	return append(refs, Ref{Object: Object{kind, ref.Name}, Key: ref.Key, Read: true, Required: !ref.Optional})
}

func appendVolume(refs []Ref, volume *podview.Volume, subPath string) []Ref {
	refs = appendFiles(refs, ConfigMap, volume.ConfigMap, subPath)
	refs = appendFiles(refs, Secret, volume.Secret, subPath)
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			refs = appendFiles(refs, ConfigMap, source.ConfigMap, subPath)
			refs = appendFiles(refs, Secret, source.Secret, subPath)
		}
	}
	if name := volume.DriverSecret(); name != "" {
		refs = append(refs, Ref{Object: Object{Secret, name}, Read: true, Required: true})
	}
	return refs
}

func appendFiles(refs []Ref, kind Kind, files *podview.Files, subPath string) []Ref {
	if files == nil {
		return refs
	}
	object := Object{kind, cmp.Or(files.Name, files.SecretName)}
	subPath = path.Clean(subPath)
	// ..data is the kubelet's own link to all the files.
	whole := subPath == "." || strings.HasPrefix(subPath, "..")
	for _, item := range files.Items {
		file := path.Clean(item.Path)
		read := whole || file == subPath || strings.HasPrefix(file, subPath+"/")
		refs = append(refs, Ref{Object: object, Key: item.Key, Read: read, Required: !files.Optional})
	}
	if len(files.Items) > 0 {
		return refs
	}
	if !whole {
		refs = append(refs, Ref{Object: object, Key: subPath, Read: true})
	}
	return append(refs, Ref{Object: object, Read: whole, Required: !files.Optional})
}
