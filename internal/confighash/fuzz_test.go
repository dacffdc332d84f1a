package confighash

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Whatever a pod's annotation says, one baseline settles it, and a later change is noticed.
func FuzzStampSettlesAndThenSeesChanges(f *testing.F) {
	f.Add("configmap/app=AAAAAAAAAAAA,configmap/gen-1=AAAA.AAAAAAAAAAAA", true)
	f.Add("configmap/gen-x=AAAAAAAAAAAA,secret/=,=,", true)
	f.Add("v2;key;", false)
	f.Fuzz(func(t *testing.T, annotation string, underOurKey bool) {
		w := newWorld(t, pairs{annotationsByKind[ConfigMap].named: "app,gen-.*"})
		if underOurKey {
			annotation = w.present().String() + annotation
		}
		w.put("app", pairs{"key": "first"}, nil)
		changed := w.look(&annotation)
		settled := annotation
		require.Equal(t, changed, w.look(&annotation))
		require.Equal(t, settled, annotation)

		w.put("app", pairs{"key": "second"}, nil)
		require.Equal(t, []string{"app"}, w.look(&annotation))
	})
}

// A list of one entry follows just the names that the entry matches from end to end.
func FuzzOptInPatternMatchesWholeNames(f *testing.F) {
	f.Add("app-.*", "app-1")
	f.Add("a|ab", "ab")
	f.Add("[", "a")
	f.Fuzz(func(t *testing.T, entry, name string) {
		if strings.ContainsAny(entry, ",\n/") || isName(entry) || !isName(name) {
			return
		}
		optIn := ParseOptIn(namespace, pairs{annotationsByKind[Secret].named: entry}, nil)
		if entry = strings.TrimSpace(entry); entry == "" {
			require.Nil(t, optIn)
			return
		}
		require.NotEqual(t, optIn.Active(), len(optIn.Problems) > 0, "an entry is either used or reported")
		if optIn.Active() {
			plain := regexp.MustCompile("(?i)" + entry)
			plain.Longest()
			require.Equal(t, plain.FindString(name) == name, optIn.MatchesPattern(Object{Secret, name}))
		}
	})
}

// No annotation leads to an object outside the namespace, or to a name that the API would not take.
func FuzzOptInNamesOnlyObjectsThatCanExist(f *testing.F) {
	f.Add("true", "a, shop/B,\nother/c", "5m")
	f.Add("yes", "shop/shop/a,../b", "-1s")
	f.Fuzz(func(t *testing.T, flag, list, pause string) {
		keys := annotationsByKind[Secret]
		optIn := ParseOptIn(namespace, pairs{waveUpdate: flag, keys.extra: list, keys.named: list, reloaderPause: pause}, nil)
		if optIn == nil {
			return
		}
		require.GreaterOrEqual(t, optIn.Pause, time.Duration(0))
		objects, _ := optIn.Named()
		for _, object := range objects {
			require.Empty(t, validation.IsDNS1123Subdomain(object.Name))
			require.Contains(t, strings.ToLower(list), object.Name)
		}
	})
}

func TestAPatternCanNeitherEscapeItsAnchorsNorGrowWithoutBound(t *testing.T) {
	for entry, problem := range map[string]string{"a)|(b": "unexpected )", "(" + strings.Repeat("a", 200) + "){1000}": "too complex"} {
		optIn := ParseOptIn(namespace, pairs{annotationsByKind[Secret].named: entry + ",db-.*"}, nil)
		require.Len(t, optIn.Problems, 1)
		assert.Contains(t, optIn.Problems[0], problem)
		assert.False(t, optIn.MatchesPattern(Object{Secret, "and-more"}))
		assert.True(t, optIn.MatchesPattern(Object{Secret, "db-1"}))
	}
}
