package registration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/install"
)

var scope = install.Scope{SystemNamespace: install.DefaultSystemNamespace}

func inCluster(closed ...string) plan {
	return plan{scope: scope, kinds: []install.Kind{cloudsql.Compiler{}.Kind().Kind}, caBundle: []byte("roots"), closed: closed}
}

func shipped() []admissionv1.MutatingWebhook {
	return []admissionv1.MutatingWebhook{openEntry(scope, plan{scope: scope}.target(install.PodWebhookPath))}
}

func TestOpenAndClosedEntriesStayComplementary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	entries := shipped()
	for range 60 {
		wanted := sets.New[string]()
		for range []int{0, 1, 5, 999, 1000, 1001, 3500}[random.IntN(7)] {
			wanted.Insert(fmt.Sprintf("%063x", random.Uint64()))
		}
		p := inCluster(sets.List(wanted)...)
		entries = p.mutating(entries)

		named, enforced := closedNamespaces(entries)
		require.True(t, wanted.Equal(named) && wanted.Equal(enforced))
		open, _ := findEntry(entries, openEntryName)
		skipped := sets.New[string]()
		for _, condition := range open.MatchConditions {
			require.Less(t, len(condition.Expression), 100_000)
			if strings.HasPrefix(condition.Name, openConditionPrefix) {
				skipped.Insert(namespacesIn(strings.TrimPrefix(condition.Expression, "!"))...)
			}
		}
		require.True(t, wanted.Equal(skipped))

		random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		require.Equal(t, entries, p.mutating(entries), "reordering must cause no write")
	}
}

func TestWhatOthersOwnIsLeftAlone(t *testing.T) {
	p := inCluster("shop")
	entries := p.mutating(shipped())
	for i := range entries {
		entries[i].NamespaceSelector = selectNamespaces([]string{"rewritten"}, nil)
	}
	entries[0].TimeoutSeconds = new(int32(9))
	entries[0].MatchConditions = append(entries[0].MatchConditions, admissionv1.MatchCondition{Name: "theirs", Expression: "true"})
	entries = append(entries, admissionv1.MutatingWebhook{Name: "other.example.com"})
	assert.Equal(t, entries, p.mutating(entries))

	p.url = "https://127.0.0.1:9443"
	assert.Equal(t, p.mutating(nil), p.mutating(entries)[:2], "outside a cluster podfitter owns its entries whole")
}

func TestAWeakenedEntryIsNotClosedAndIsRepaired(t *testing.T) {
	for name, weaken := range map[string]func(*admissionv1.MutatingWebhook){
		"failure policy": func(e *admissionv1.MutatingWebhook) { e.FailurePolicy = new(admissionv1.Ignore) },
		"rules":          func(e *admissionv1.MutatingWebhook) { e.Rules = nil },
		"expression":     func(e *admissionv1.MutatingWebhook) { e.MatchConditions[1].Expression += " && false" },
		"extra condition": func(e *admissionv1.MutatingWebhook) {
			e.MatchConditions = append(e.MatchConditions, admissionv1.MatchCondition{Name: "never", Expression: "false"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := inCluster("shop")
			entries := p.mutating(shipped())
			weaken(&entries[slices.IndexFunc(entries, isClosedEntry)])
			_, enforced := closedNamespaces(entries)
			assert.Empty(t, enforced)
			assert.Equal(t, p.mutating(shipped()), p.mutating(entries))
		})
	}
}

func TestOnlyNamespaceNamesAreReadBack(t *testing.T) {
	assert.Equal(t, []string{"a", "b-1"}, namespacesIn(inNamespaces([]string{"a", "b-1"})))
	assert.Empty(t, namespacesIn(inNamespaces([]string{"a"})+" || "+inNamespaces([]string{"b"})))
	assert.Empty(t, namespacesIn("true"))
}
