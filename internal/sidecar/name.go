package sidecar

import (
	"fmt"
	"hash/fnv"
	"strings"
)

const maxNameLength = 63

// Name makes a container or volume name. Wherever Google's operator makes a valid
// name, this is the same one, so that its pods are recognised.
func Name(prefix, text string) string {
	label := strings.ReplaceAll(strings.ToLower(text), ":", "-")
	valid := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, label)
	if valid == label && len(prefix)+len(label) <= maxNameLength && !strings.HasSuffix(label, "-") {
		return prefix + label
	}

	// The checksum keeps apart what shortening or replacing characters would merge.
	checksum := fnv.New32a()
	_, _ = checksum.Write([]byte(label)) // never fails
	suffix := fmt.Sprintf("-%x", checksum.Sum32())
	if keep := (maxNameLength - len(prefix) - len(suffix)) / 2; len(valid) > 2*keep {
		valid = valid[:keep] + valid[len(valid)-keep:]
	}
	return prefix + valid + suffix
}
