package cloudsql

import (
	"fmt"
	"hash/fnv"
	"strings"
)

const (
	namePrefix    = "csql-"
	maxNameLength = 63
)

// dnsLabel makes a container or volume name. Wherever Google's operator makes a valid
// name, this is the same one, so that its pods are recognised.
func dnsLabel(text string) string {
	label := strings.ReplaceAll(strings.ToLower(text), ":", "-")
	valid := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, label)
	if valid == label && len(namePrefix)+len(label) <= maxNameLength && !strings.HasSuffix(label, "-") {
		return namePrefix + label
	}

	// The checksum keeps apart what shortening or replacing characters would merge.
	checksum := fnv.New32a()
	_, _ = checksum.Write([]byte(label)) // never fails
	suffix := fmt.Sprintf("-%x", checksum.Sum32())
	if keep := (maxNameLength - len(namePrefix) - len(suffix)) / 2; len(valid) > 2*keep {
		valid = valid[:keep] + valid[len(valid)-keep:]
	}
	return namePrefix + valid + suffix
}
