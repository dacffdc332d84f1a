package registration

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/internal/install"
)

// plan is what the webhook configurations should say.
type plan struct {
	scope    install.Scope
	kinds    []install.Kind
	caBundle []byte
	// closed is sorted.
	closed []string
	// url is empty in a cluster. There the chart owns the open entry and the
	// validators, and only caBundle and the open conditions are added to them.
	url string
}

func (p plan) target(path string) admissionv1.WebhookClientConfig {
	if p.url != "" {
		return admissionv1.WebhookClientConfig{URL: new(p.url + path), CABundle: p.caBundle}
	}
	return admissionv1.WebhookClientConfig{CABundle: p.caBundle, Service: &admissionv1.ServiceReference{
		Namespace: p.scope.SystemNamespace, Name: install.Name, Path: &path, Port: new(int32(443)),
	}}
}

// mutating returns the entries that should replace current. It keeps the order
// of entries and conditions, which a three-way merge is free to change.
func (p plan) mutating(current []admissionv1.MutatingWebhook) []admissionv1.MutatingWebhook {
	target := p.target(install.PodWebhookPath)
	shards := slices.Collect(slices.Chunk(p.closed, namesPerCondition))

	var wanted []admissionv1.MutatingWebhook
	if open, found := p.open(current); found {
		target = open.ClientConfig
		var conditions []admissionv1.MatchCondition
		for i, shard := range shards {
			conditions = append(conditions, notClosed(i, shard))
		}
		open.MatchConditions = merge(open.MatchConditions, conditions, conditionName,
			func(c admissionv1.MatchCondition) bool { return strings.HasPrefix(c.Name, openConditionPrefix) })
		wanted = append(wanted, open)
	}
	for i, shard := range shards {
		name, selector := closedEntryName(i), selectNamespaces(p.scope.Exempt(), nil)
		if existing, found := findEntry(current, name); found && p.url == "" {
			selector = existing.NamespaceSelector
		}
		wanted = append(wanted, closedEntry(name, shard, selector, target))
	}
	return merge(current, wanted, entryName, isClosedEntry)
}

func (p plan) open(current []admissionv1.MutatingWebhook) (admissionv1.MutatingWebhook, bool) {
	if p.url != "" {
		return openEntry(p.scope, p.target(install.PodWebhookPath)), true
	}
	entry, found := findEntry(current, openEntryName)
	entry.ClientConfig.CABundle = p.caBundle
	return entry, found
}

// validating returns the entries that should replace current.
func (p plan) validating(current []admissionv1.ValidatingWebhook) []admissionv1.ValidatingWebhook {
	if p.url == "" {
		entries := slices.Clone(current)
		for i := range entries {
			entries[i].ClientConfig.CABundle = p.caBundle
		}
		return entries
	}
	var entries []admissionv1.ValidatingWebhook
	for _, kind := range p.kinds {
		entries = append(entries, validatorEntry(kind, p.scope, p.target(kind.ValidatorPath())))
	}
	return entries
}

// merge puts each wanted item in the place of its namesake, or else at the end.
// It drops the other items that are ours, and keeps the rest.
func merge[T any](current, wanted []T, name func(T) string, ours func(T) bool) []T {
	var merged []T
	wanted = slices.Clone(wanted)
	for _, item := range current {
		if i := slices.IndexFunc(wanted, func(w T) bool { return name(w) == name(item) }); i >= 0 {
			merged = append(merged, wanted[i])
			wanted = slices.Delete(wanted, i, i+1)
		} else if !ours(item) {
			merged = append(merged, item)
		}
	}
	return append(merged, wanted...)
}

func entryName(entry admissionv1.MutatingWebhook) string        { return entry.Name }
func conditionName(condition admissionv1.MatchCondition) string { return condition.Name }

func findEntry(entries []admissionv1.MutatingWebhook, name string) (admissionv1.MutatingWebhook, bool) {
	for _, entry := range entries {
		if entry.Name == name {
			return entry, true
		}
	}
	return admissionv1.MutatingWebhook{}, false
}

// closedNamespaces returns those named by a closed entry, and those of them whose entry is intact.
func closedNamespaces(entries []admissionv1.MutatingWebhook) (named, enforced sets.Set[string]) {
	named, enforced = sets.New[string](), sets.New[string]()
	for _, entry := range entries {
		i := slices.IndexFunc(entry.MatchConditions, func(c admissionv1.MatchCondition) bool { return c.Name == closedCondition })
		if !isClosedEntry(entry) || i < 0 {
			continue
		}
		namespaces := namespacesIn(entry.MatchConditions[i].Expression)
		named.Insert(namespaces...)
		if equality.Semantic.DeepEqual(entry, closedEntry(entry.Name, namespaces, entry.NamespaceSelector, entry.ClientConfig)) {
			enforced.Insert(namespaces...)
		}
	}
	return named, enforced
}

// targets lists where podfitter's entries send their requests.
func targets(mutating []admissionv1.MutatingWebhook, validating []admissionv1.ValidatingWebhook) []admissionv1.WebhookClientConfig {
	var all []admissionv1.WebhookClientConfig
	for _, entry := range mutating {
		if entry.Name == openEntryName || isClosedEntry(entry) {
			all = append(all, entry.ClientConfig)
		}
	}
	for _, entry := range validating {
		all = append(all, entry.ClientConfig)
	}
	return all
}

// commonRoots returns the roots that every target trusts.
func commonRoots(targets []admissionv1.WebhookClientConfig) certs.Bundle {
	if len(targets) == 0 {
		return nil
	}
	roots := certs.ParseBundle(targets[0].CABundle)
	for _, target := range targets[1:] {
		roots = roots.Keep(certs.ParseBundle(target.CABundle).Contains)
	}
	return roots
}
