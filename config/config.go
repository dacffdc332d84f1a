// Package config gives the binary its own CRDs.
package config

import (
	"embed"
	"strings"
)

//go:embed crd/*.yaml
var files embed.FS

// CRDNames lists the definitions by name, such as authproxies.podfitter.dev.
func CRDNames() (names []string) {
	entries, _ := files.ReadDir("crd") // never fails
	for _, entry := range entries {
		group, plural, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".yaml"), "_")
		names = append(names, plural+"."+group)
	}
	return names
}

// CRD returns the named definition as a YAML document that starts with "---".
func CRD(name string) ([]byte, error) {
	plural, group, _ := strings.Cut(name, ".")
	return files.ReadFile("crd/" + group + "_" + plural + ".yaml")
}
