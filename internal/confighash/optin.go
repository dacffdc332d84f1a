package confighash

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// OptInAnnotation is set to "true" on a workload to roll it when any config that it consumes changes.
const OptInAnnotation = "podfitter.dev/roll-on-config-change"

// Reloader's and Wave's annotations.
const (
	reloaderAuto     = "reloader.stakater.com/auto"
	reloaderSearch   = "reloader.stakater.com/search"
	reloaderMatch    = "reloader.stakater.com/match"
	reloaderIgnore   = "reloader.stakater.com/ignore"
	reloaderStrategy = "reloader.stakater.com/rollout-strategy"
	reloaderPause    = "deployment.reloader.stakater.com/pause-period"
	reloaderCSIAuto  = "secretproviderclass.reloader.stakater.com/auto"
	reloaderCSINamed = "secretproviderclass.reloader.stakater.com/reload"
	waveUpdate       = "wave.pusher.com/update-on-config-change"
)

var annotationsByKind = [...]struct{ auto, named, exclude, extra string }{
	ConfigMap: {
		auto:    "configmap.reloader.stakater.com/auto",
		named:   "configmap.reloader.stakater.com/reload",
		exclude: "configmaps.exclude.reloader.stakater.com/reload",
		extra:   "wave.pusher.com/extra-configmaps",
	},
	Secret: {
		auto:    "secret.reloader.stakater.com/auto",
		named:   "secret.reloader.stakater.com/reload",
		exclude: "secrets.exclude.reloader.stakater.com/reload",
		extra:   "wave.pusher.com/extra-secrets",
	},
}

// OptIn is what a workload's annotations ask for.
type OptIn struct {
	rules [len(kinds)]rules
	// Pause delays a rollout, counted from the first change.
	Pause time.Duration
	// Restart asks an Argo Rollout to restart its pods instead of starting a new revision.
	Restart bool
	// Problems describes the annotations, or entries in them, that were skipped.
	Problems []string
}

var noOptIn OptIn

// rules selects objects of one kind.
type rules struct {
	auto     bool     // all that the pod consumes
	search   bool     // those that it consumes and that carry the match annotation
	names    []string // whole objects, consumed or not
	patterns []*regexp.Regexp
	extras   []string // like names, but coming and going counts as a change
	excluded []string

	matched atomic.Pointer[patternMatches]
}

// ParseOptIn reads the annotations of a workload and of its pod template.
// It returns nil if they ask for nothing and nothing is wrong with them.
func ParseOptIn(namespace string, workload, template map[string]string) *OptIn {
	p := parser{namespace: namespace, optIn: &OptIn{}}
	own := p.flag(workload, OptInAnnotation)
	if _, set := workload[OptInAnnotation]; !set {
		own = p.flag(template, OptInAnnotation)
	}
	wave := p.flag(workload, waveUpdate)
	for _, kind := range kinds {
		keys, r := annotationsByKind[kind], &p.optIn.rules[kind]
		// Reloader reads the template only where the workload says nothing of this kind.
		source := template
		if workload[reloaderAuto]+workload[reloaderSearch]+workload[keys.auto]+workload[keys.named] != "" {
			source = workload
		}
		auto, typedAuto := p.flag(source, reloaderAuto), p.flag(source, keys.auto)
		r.auto = own || wave || auto || typedAuto
		r.search = p.flag(source, reloaderSearch)
		p.namesAndPatterns(r, source, keys.named)
		r.excluded = p.names(workload, keys.exclude)
		if wave {
			r.extras = p.names(workload, keys.extra)
		} else if workload[keys.extra] != "" {
			p.problem(keys.extra, "has no effect without "+waveUpdate)
		}
	}
	p.rolloutSettings(workload)
	if !p.optIn.Active() && len(p.optIn.Problems) == 0 {
		return nil
	}
	return p.optIn
}

// Unsupported returns an opt-in that only has a problem, if a workload of a kind that cannot roll asks to.
func Unsupported(kind, namespace string, annotations map[string]string) *OptIn {
	if !ParseOptIn(namespace, annotations, nil).Active() {
		return nil
	}
	return &OptIn{Problems: []string{"config annotations have no effect on a " + kind + "; its next pods read the config as it is then"}}
}

// Active reports whether any change can roll the workload. It accepts nil.
func (o *OptIn) Active() bool {
	return o != nil && (o.rules[ConfigMap].active() || o.rules[Secret].active())
}

func (r *rules) active() bool {
	return r.auto || r.search || len(r.names)+len(r.patterns)+len(r.extras) > 0
}

// Named lists the objects that the annotations give by name, and says whether there are patterns too.
func (o *OptIn) Named() (objects []Object, patterns bool) {
	for _, kind := range kinds {
		r := &o.rules[kind]
		for _, name := range slices.Concat(r.names, r.extras) {
			objects = append(objects, Object{kind, name})
		}
		patterns = patterns || len(r.patterns) > 0
	}
	return objects, patterns
}

// MatchesPattern reports whether one of the annotations' patterns covers the object.
func (o *OptIn) MatchesPattern(object Object) bool {
	return o.rules[object.Kind].matchesPattern(object.Name)
}

func (r *rules) matchesPattern(name string) bool {
	return slices.ContainsFunc(r.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

type parser struct {
	namespace string
	optIn     *OptIn
	patterns  patternBudget
}

func (p *parser) problem(annotation, text string) {
	if problem := "annotation " + annotation + " " + text; !slices.Contains(p.optIn.Problems, problem) {
		p.optIn.Problems = append(p.optIn.Problems, problem)
	}
}

func normalise(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

func (p *parser) flag(annotations map[string]string, key string) bool {
	value := normalise(annotations[key])
	if value == "" {
		return false
	}
	on, err := strconv.ParseBool(value)
	if err != nil {
		p.problem(key, fmt.Sprintf(`is %q, which counts as "false": write "true" or "false"`, annotations[key]))
	}
	return on
}

// entries splits a list, and resolves namespace/name within the workload's own namespace.
func (p *parser) entries(annotations map[string]string, key string) (entries []string) {
	all := strings.FieldsFunc(annotations[key], func(r rune) bool { return r == ',' || r == '\n' })
	if len(all) > MaxObjects {
		p.problem(key, fmt.Sprintf("is skipped: it has more than %d entries", MaxObjects))
		return nil
	}
	for _, entry := range all {
		entry = strings.TrimSpace(entry)
		if namespace, name, qualified := strings.Cut(entry, "/"); qualified {
			if normalise(namespace) != p.namespace {
				p.problem(key, fmt.Sprintf("lists %q, which is skipped: references across namespaces are refused", entry))
				continue
			}
			entry = strings.TrimSpace(name)
		}
		if entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func isName(entry string) bool { return len(validation.IsDNS1123Subdomain(normalise(entry))) == 0 }

func (p *parser) names(annotations map[string]string, key string) (names []string) {
	for _, entry := range p.entries(annotations, key) {
		if isName(entry) {
			names = append(names, normalise(entry))
		} else {
			p.problem(key, fmt.Sprintf("lists %q, which is skipped: it is not an object's name", entry))
		}
	}
	return names
}

func (p *parser) namesAndPatterns(r *rules, annotations map[string]string, key string) {
	for _, entry := range p.entries(annotations, key) {
		if isName(entry) {
			r.names = append(r.names, normalise(entry))
		} else if strings.ContainsAny(entry, " \t") {
			p.problem(key, fmt.Sprintf("lists %q, which is skipped: separate entries with commas", entry))
		} else if pattern, err := p.patterns.compile(entry); errors.Is(err, errTooComplex) {
			p.problem(key, "has patterns that are skipped: "+err.Error())
		} else if err != nil {
			p.problem(key, fmt.Sprintf("lists %q, which is skipped: %v", entry, err))
		} else {
			r.patterns = append(r.patterns, pattern)
		}
	}
}

func (p *parser) rolloutSettings(workload map[string]string) {
	if value := normalise(workload[reloaderPause]); value != "" {
		if pause, err := time.ParseDuration(value); err == nil && pause >= 0 {
			p.optIn.Pause = pause
		} else {
			p.problem(reloaderPause, fmt.Sprintf(`is %q, which is skipped: write a duration such as "5m"`, workload[reloaderPause]))
		}
	}
	switch normalise(workload[reloaderStrategy]) {
	case "", "rollout":
	case "restart":
		p.optIn.Restart = true
	default:
		p.problem(reloaderStrategy, fmt.Sprintf(`is %q, which is skipped: write "rollout" or "restart"`, workload[reloaderStrategy]))
	}
	for _, key := range [...]string{reloaderCSIAuto, reloaderCSINamed} {
		if workload[key] != "" {
			p.problem(key, "has no effect: SecretProviderClasses are not followed; sync the class to a Secret and name that")
		}
	}
}
