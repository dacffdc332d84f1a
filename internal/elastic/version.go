package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a release of the Elastic Stack. A snapshot counts as its release.
type Version struct{ Major, Minor, Patch int }

var versionSyntax = regexp.MustCompile(`^(\d{1,3})\.(\d{1,3})\.(\d{1,4})(-[0-9A-Za-z.-]{0,30}[0-9A-Za-z])?$`)

// Tag returns a version as image tags spell it.
func Tag(version string) string { return strings.TrimLeft(strings.TrimSpace(version), "vV") }

// ParseVersion reads a version such as 9.1.2 or 9.2.0-SNAPSHOT. Its error does not quote the text.
func ParseVersion(text string) (Version, error) {
	parts := versionSyntax.FindStringSubmatch(Tag(text))
	if parts == nil {
		return Version{}, errors.New("not a version such as 9.1.2")
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the pattern allows nothing else
		return n
	}
	return Version{number(parts[1]), number(parts[2]), number(parts[3])}, nil
}

// Compare orders versions.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// AtLeast ignores the patch level.
func (v Version) AtLeast(major, minor int) bool { return v.Compare(Version{major, minor, 0}) >= 0 }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }
