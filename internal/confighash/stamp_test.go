package confighash

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/test/fixture"
)

type pairs = map[string]string

const namespace = "shop"

// world is a namespace's config, and one pod's use of it.
type world struct {
	*Stamper
	t     *testing.T
	optIn *OptIn
	refs  []Ref
}

func newWorld(t *testing.T, annotations pairs, refs ...Ref) *world {
	w := &world{Stamper: NewStamper(NewContents()), t: t, optIn: ParseOptIn(namespace, annotations, nil), refs: sortRefs(refs)}
	w.SetKey([]byte("a key that only these tests use."))
	return w
}

func (w *world) put(name string, data, annotations pairs) {
	w.Set(namespace, Object{ConfigMap, name}, Summarise(&corev1.ConfigMap{
		Namespace: namespace, Name: name, Annotations: annotations, Data: data,
	}))
}

func (w *world) remove(name string) { w.Set(namespace, Object{ConfigMap, name}, nil) }

func (w *world) present() Stamp {
	stamp, err := w.Stamp(namespace, w.optIn, w.refs)
	require.NoError(w.t, err)
	return stamp
}

// look does what the reconciler does: it updates the pod's annotation, and names what changed.
func (w *world) look(annotation *string) (names []string) {
	changed, baseline := w.present().Compare(*annotation, w.optIn)
	*annotation = baseline
	for _, object := range changed {
		names = append(names, object.Name)
	}
	return names
}

func whole(name string, required bool) Ref {
	return Ref{Object: Object{ConfigMap, name}, Read: true, Required: required}
}

var auto = pairs{OptInAnnotation: "true"}

// Pods carry stamps across upgrades. If this value changes, raise stampVersion.
func TestStampIsStable(t *testing.T) {
	w := newWorld(t, auto, whole("settings", true), Ref{Object: Object{Secret, "db"}, Key: "key", Read: true})
	w.put("settings", pairs{"a": "1", "b": "2"}, nil)
	w.Set(namespace, Object{Secret, "db"}, Summarise(fixture.Secret(namespace, "db", "hunter2")))
	assert.Equal(t, "v1;DviK3V48;configmap/settings=q25ZaR0uG730,secret/db=fYJk.bzCi9VchHots", w.present().String())
}

func TestStampIsNoOracle(t *testing.T) {
	mac := func(key, inNamespace, name string) string {
		s := NewStamper(NewContents())
		s.SetKey([]byte(key))
		s.Set(inNamespace, Object{Secret, name}, Summarise(fixture.Secret(inNamespace, name, "hunter2")))
		stamp, err := s.Stamp(inNamespace, ParseOptIn(inNamespace, auto, nil), []Ref{{Object: Object{Secret, name}, Read: true}})
		require.NoError(t, err)
		return stamp.entries[0].value
	}
	original := mac("key", "shop", "db")
	assert.Equal(t, original, mac("key", "shop", "db"))
	assert.NotContains(t, []string{mac("other", "shop", "db"), mac("key", "other", "db"), mac("key", "shop", "other")}, original)
}

func TestWhichObjectsEachAnnotationFollows(t *testing.T) {
	const r = "reloader.stakater.com/"
	for _, c := range []struct {
		workload, template pairs
		want               string
	}{
		{workload: auto, want: "matching used"},
		{template: auto, want: "matching used"},
		{workload: pairs{OptInAnnotation: "false", "configmap." + r + "reload": "app-1"}, template: auto, want: "app-1"},
		{workload: pairs{r + "auto": " TRUE\r\n"}, want: "matching used"},
		{workload: pairs{"configmap." + r + "auto": "1"}, want: "matching used"},
		{workload: pairs{"secret." + r + "auto": "true"}, want: ""},
		{workload: pairs{r + "search": "true"}, want: "matching"},
		{workload: pairs{"configmap." + r + "reload": " App-1 ,\r\n,ignored,"}, want: "app-1"},
		{workload: pairs{"configmap." + r + "reload": "app-.*"}, want: "app-1 app-10"},
		{workload: pairs{"configmap." + r + "reload": "app-1|sed"}, want: "app-1"},
		{workload: pairs{r + "auto": "false", "configmap." + r + "reload": "app-1"}, want: "app-1"},
		{workload: pairs{r + "auto": "true", "configmaps.exclude." + r + "reload": "used, app-1"}, want: "matching"},
		{workload: pairs{"secret." + r + "reload": "x"}, template: pairs{r + "auto": "true"}, want: "matching used"},
		{workload: pairs{r + "search": "true"}, template: pairs{r + "auto": "true"}, want: "matching"},
		{workload: pairs{waveUpdate: "true", "wave.pusher.com/extra-configmaps": "app-1, shop/app-10,other/x"}, want: "app-1 app-10 matching used"},
	} {
		w := newWorld(t, nil, whole("used", true), whole("matching", true), whole("ignored", true))
		w.optIn = ParseOptIn(namespace, c.workload, c.template)
		fill := func(value string) {
			for name, annotations := range map[string]pairs{
				"used": nil, "app-1": nil, "app-10": nil, "x": nil,
				"matching": {reloaderMatch: "true"}, "unused-match": {reloaderMatch: "true"}, "ignored": {reloaderIgnore: "true", reloaderMatch: "true"},
			} {
				w.put(name, pairs{"key": value}, annotations)
			}
		}
		fill("before")
		pod := w.present().String()
		fill("after")
		assert.Equal(t, c.want, strings.Join(w.look(&pod), " "), "%v %v", c.workload, c.template)
	}
}

func TestBadAnnotationsAreNamedAndSkipped(t *testing.T) {
	assert.Nil(t, ParseOptIn(namespace, pairs{"other": "true", reloaderAuto: "false"}, nil))
	for key, c := range map[string]struct{ value, want string }{
		reloaderAuto:                         {"yes", `is "yes", which counts as "false"`},
		reloaderPause:                        {"5", "write a duration"},
		reloaderStrategy:                     {"bluegreen", `write "rollout" or "restart"`},
		reloaderCSIAuto:                      {"true", "has no effect"},
		annotationsByKind[Secret].named:      {"a(", "missing closing )"},
		annotationsByKind[ConfigMap].named:   {"a b", "separate entries with commas"},
		annotationsByKind[Secret].exclude:    {"other/db", "references across namespaces are refused"},
		annotationsByKind[ConfigMap].exclude: {"app-.*", "not an object's name"},
		annotationsByKind[Secret].auto:       {"on", "counts as"},
		annotationsByKind[ConfigMap].extra:   {"a", "has no effect without"},
	} {
		optIn := ParseOptIn(namespace, pairs{key: c.value, OptInAnnotation: "true"}, nil)
		require.Len(t, optIn.Problems, 1, key)
		assert.Contains(t, optIn.Problems[0], key)
		assert.Contains(t, optIn.Problems[0], c.want)
		assert.True(t, optIn.Active())
	}
	assert.Equal(t, 90*time.Second, ParseOptIn(namespace, pairs{reloaderAuto: "true", reloaderPause: " 1M30S "}, nil).Pause)
}

func TestComingAndGoing(t *testing.T) {
	named := annotationsByKind[ConfigMap].named
	for name, c := range map[string]struct {
		annotations pairs
		refs        []Ref
		counts      bool
	}{
		"an optional object":        {auto, []Ref{whole("c", false)}, true},
		"an optional object, named": {pairs{named: "c"}, []Ref{whole("c", false)}, true},
		"one of Wave's extras":      {pairs{waveUpdate: "true", annotationsByKind[ConfigMap].extra: "c"}, nil, true},
		"a required object":         {auto, []Ref{whole("c", true)}, false},
		"a name of Reloader's":      {pairs{named: "c"}, nil, false},
		"a pattern of Reloader's":   {pairs{named: "c.*"}, nil, false},
	} {
		w := newWorld(t, c.annotations, c.refs...)
		bornWithout := w.present().String()
		w.put("c", pairs{"key": "A"}, nil)
		assert.Equal(t, c.counts, w.look(&bornWithout) != nil, "%s appears", name)

		bornWith := w.present().String()
		w.remove("c")
		assert.Equal(t, c.counts, w.look(&bornWith) != nil, "%s disappears", name)
		w.put("c", pairs{"key": "A"}, nil)
		assert.Empty(t, w.look(&bornWith), "%s returns the same", name)
		w.remove("c")
		w.look(&bornWith)
		w.put("c", pairs{"key": "B"}, nil)
		assert.NotEmpty(t, w.look(&bornWith), "%s returns different", name)
	}
}

func TestEditingAnnotationsIsNoChange(t *testing.T) {
	w := newWorld(t, auto, Ref{Object: Object{ConfigMap, "c"}, Key: "a", Read: true})
	w.put("c", pairs{"a": "1", "b": "1"}, nil)
	pod := w.present().String()

	w.optIn = ParseOptIn(namespace, pairs{OptInAnnotation: "true", annotationsByKind[ConfigMap].exclude: "c"}, nil)
	assert.Empty(t, w.look(&pod))
	w.put("c", pairs{"a": "2", "b": "1"}, nil)
	w.optIn = ParseOptIn(namespace, auto, nil)
	assert.Empty(t, w.look(&pod), "it changed while it was excluded")
	w.optIn = ParseOptIn(namespace, pairs{annotationsByKind[ConfigMap].named: "c"}, nil)
	assert.Empty(t, w.look(&pod), "naming it widens one key to the whole object")
	w.put("c", pairs{"a": "2", "b": "2"}, nil)
	assert.Equal(t, []string{"c"}, w.look(&pod))
}

func TestIncomparableStampGetsABaseline(t *testing.T) {
	w := newWorld(t, auto, whole("c", true))
	w.put("c", pairs{"key": "A"}, nil)
	old := w.present().String()
	w.put("c", pairs{"key": "B"}, nil)
	for _, annotation := range []string{"", "garbage", "v2" + old[2:], strings.Replace(old, ";", ";x", 1), old[:len(old)-1]} {
		assert.Empty(t, w.look(&annotation))
		assert.Equal(t, w.present().String(), annotation)
	}
}

func TestTooManyObjectsAreRefused(t *testing.T) {
	w := newWorld(t, pairs{annotationsByKind[ConfigMap].named: ".*"})
	for i := range MaxObjects {
		w.put(fmt.Sprint("c", i), nil, nil)
	}
	assert.Len(t, w.present().entries, MaxObjects)
	w.put("one-more", nil, nil)
	_, err := w.Stamp(namespace, w.optIn, nil)
	assert.ErrorContains(t, err, "more than 500")

	optIn := ParseOptIn(namespace, pairs{annotationsByKind[ConfigMap].named: strings.Repeat("a.*,", MaxObjects+1)}, nil)
	assert.False(t, optIn.Active())
	assert.Contains(t, optIn.Problems[0], "more than 500 entries")
}

func TestChangedExactlyWhenThePodWouldSeeSomethingElse(t *testing.T) {
	names, keys := []string{"a", "b", "c"}, []string{"x", "xy", "y"}
	changes := 0
	for seed := range 1000 {
		random := fixture.NewRandom(seed)
		var refs []Ref
		for range 1 + random.IntN(4) {
			refs = append(refs, Ref{Object: Object{ConfigMap, fixture.Pick(random, names...)}, Key: fixture.Pick(random, "", "x", "xy", "y"), Read: true})
		}
		w := newWorld(t, auto, refs...)
		// shuffle rewrites the config, and returns what the pod sees of each object.
		shuffle := func() map[string]pairs {
			seen := map[string]pairs{}
			for _, name := range names {
				data := pairs{}
				for range random.IntN(3) {
					data[fixture.Pick(random, keys...)] = fixture.Pick(random, "", "y")
				}
				if w.put(name, data, nil); len(data) == 0 && random.OneIn(2) {
					w.remove(name)
				}
				maps.DeleteFunc(data, func(key, _ string) bool {
					return !slices.ContainsFunc(refs, func(ref Ref) bool { return ref.Name == name && (ref.Key == "" || ref.Key == key) })
				})
				seen[name] = data
			}
			return seen
		}
		before := shuffle()
		pod := w.present().String()
		born, after := pod, shuffle()

		var want []string
		for _, name := range names {
			if !maps.Equal(before[name], after[name]) {
				want, changes = append(want, name), changes+1
			}
		}
		require.Equal(t, want, w.look(&pod), "seed %d", seed)
		require.Equal(t, born, pod, "seed %d: a comparable stamp is never rewritten", seed)
	}
	assert.Greater(t, changes, 500)
}
