package sidecar

import (
	"path"
	"slices"

	"github.com/podfitter/podfitter/internal/podview"
)

// shareDirs picks one volume for each directory that the proxies share with the pod.
func shareDirs(spec *podview.Spec, sidecars []Sidecar) (dirs []SharedDir, refusal *Refusal) {
	for _, s := range sidecars {
		for _, mount := range s.Container.View.VolumeMounts {
			if _, volume := spec.Volume(mount.Volume); volume == nil && !s.brings(mount.Volume) {
				return nil, refuse(VolumeConflict, "the container of %s mounts volume %s, which the pod does not have", s.Title, mount.Volume)
			}
		}
		for _, dir := range s.SharedDirs {
			if slices.ContainsFunc(dirs, func(shared SharedDir) bool { return shared.Path == dir.Path }) {
				continue
			}
			if dir.Volume, refusal = volumeFor(spec, sidecars, s.Plan, dir); refusal != nil {
				return nil, refusal
			}
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func (p *Plan) brings(name string) bool {
	return slices.ContainsFunc(p.Volumes, func(volume *podview.EncodedVolume) bool { return volume.View.Name == name })
}

// volumeFor takes the emptyDir that the pod already has at the path, if it has one: a
// container cannot have two mounts there, and pods with hand-written proxies often do.
func volumeFor(spec *podview.Spec, sidecars []Sidecar, plan *Plan, dir SharedDir) (string, *Refusal) {
	var containers []*podview.Container
	for _, container := range spec.All() {
		containers = append(containers, container)
	}
	for _, s := range sidecars {
		containers = append(containers, &s.Container.View)
	}

	chosen := ""
	for _, container := range containers {
		for _, device := range container.VolumeDevices {
			if path.Clean(device.DevicePath) == dir.Path {
				return "", dirTaken(plan, dir, container, device.Name)
			}
		}
		for _, mount := range container.VolumeMounts {
			if path.Clean(mount.Path) != dir.Path {
				continue
			}
			_, volume := spec.Volume(mount.Volume)
			usable := mount.Volume == dir.Volume || volume != nil && volume.EmptyDir != nil
			if !usable || mount.SubPath != "" || mount.SubPathExpr != "" || chosen != "" && chosen != mount.Volume {
				return "", dirTaken(plan, dir, container, mount.Volume)
			}
			chosen = mount.Volume
		}
	}
	if chosen == "" {
		return dir.Volume, nil
	}
	return chosen, nil
}

func dirTaken(plan *Plan, dir SharedDir, container *podview.Container, volume string) *Refusal {
	return refuse(VolumeConflict, "directory %s is claimed by both container %s (volume %s) and %s; put the socket in a directory of its own",
		dir.Path, container.Name, volume, plan.Title)
}
