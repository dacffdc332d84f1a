package sidecar

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateVolume checks a volume's name, and the kinds of source that a proxy can bring.
func ValidateVolume(volume *corev1.Volume, at *field.Path) field.ErrorList {
	var p problems
	p.add(at.Child("name"), volume.Name, validation.IsDNS1123Label(volume.Name)...)
	if s := volume.Secret; s != nil {
		p.files(at.Child("secret"), "secretName", s.SecretName, s.Items)
		p.mode(s.DefaultMode, at.Child("secret", "defaultMode"))
	}
	if c := volume.ConfigMap; c != nil {
		p.files(at.Child("configMap"), "name", c.Name, c.Items)
		p.mode(c.DefaultMode, at.Child("configMap", "defaultMode"))
	}
	if volume.Projected != nil {
		p.mode(volume.Projected.DefaultMode, at.Child("projected", "defaultMode"))
		for i := range volume.Projected.Sources {
			p.projection(&volume.Projected.Sources[i], at.Child("projected", "sources").Index(i))
		}
	}
	if dir := volume.EmptyDir; dir != nil && dir.SizeLimit != nil && dir.SizeLimit.Sign() < 0 {
		p.add(at.Child("emptyDir", "sizeLimit"), dir.SizeLimit.String(), "must not be negative")
	}
	if volume.CSI != nil {
		p.add(at.Child("csi", "driver"), volume.CSI.Driver, validation.IsDNS1123Subdomain(strings.ToLower(volume.CSI.Driver))...)
	}
	return field.ErrorList(p)
}

const minTokenSeconds = 600

func (p *problems) projection(source *corev1.VolumeProjection, at *field.Path) {
	if s := source.Secret; s != nil {
		p.files(at.Child("secret"), "name", s.Name, s.Items)
	}
	if c := source.ConfigMap; c != nil {
		p.files(at.Child("configMap"), "name", c.Name, c.Items)
	}
	if token := source.ServiceAccountToken; token != nil {
		p.file(token.Path, at.Child("serviceAccountToken", "path"))
		if seconds := token.ExpirationSeconds; seconds != nil && *seconds < minTokenSeconds {
			p.add(at.Child("serviceAccountToken", "expirationSeconds"), *seconds, "must be at least 600")
		}
	}
}

func (p *problems) files(at *field.Path, nameField, name string, items []corev1.KeyToPath) {
	if name == "" {
		*p = append(*p, field.Required(at.Child(nameField), ""))
	}
	for i, item := range items {
		at := at.Child("items").Index(i)
		if item.Key == "" {
			*p = append(*p, field.Required(at.Child("key"), ""))
		}
		p.file(item.Path, at.Child("path"))
		p.mode(item.Mode, at.Child("mode"))
	}
}

func (p *problems) file(name string, at *field.Path) {
	if name == "" || strings.HasPrefix(name, "..") || leavesVolume(name) {
		p.add(at, name, "must be a relative path without ..")
	}
}

func leavesVolume(name string) bool {
	return path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
}

func (p *problems) mode(mode *int32, at *field.Path) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		p.add(at, *mode, "must be from 0 to 0777, which is 511 in decimal")
	}
}
