package confighash

import (
	"slices"
	"strings"
)

// StampAnnotation holds the config that a pod was born with:
//
//	v1;<key ID>;configmap/<name>=<MAC>,secret/<name>=<key set>.<MAC>
//
// <key set> is present when only some keys are consumed. Raise the version with
// any change to the format, to the MAC's input or to what counts as consumed:
// stamps of another version are replaced, never compared.
const StampAnnotation = "podfitter.dev/config-hash"

const stampVersion = "v1"

var stampKinds = [...]string{ConfigMap: "configmap/", Secret: "secret/"}

// Stamp is the state of the objects that a workload follows, as one pod consumes them.
type Stamp struct {
	keyID   string
	entries []entry // sorted by object
}

type entry struct {
	Object
	// value is empty while the object's state is no basis for a decision:
	// it is missing, and either required or only followed by name.
	value string
}

func (e entry) keySet() string { return e.value[:strings.IndexByte(e.value, '.')+1] }

// String returns the value for StampAnnotation.
func (s Stamp) String() string {
	var text strings.Builder
	text.Grow(16 + 64*len(s.entries))
	text.WriteString(stampVersion + ";")
	text.WriteString(s.keyID)
	text.WriteByte(';')
	header := text.Len()
	for _, e := range s.entries {
		if e.value == "" {
			continue
		}
		if text.Len() > header {
			text.WriteByte(',')
		}
		text.WriteString(stampKinds[e.Kind])
		text.WriteString(e.Name)
		text.WriteByte('=')
		text.WriteString(e.value)
	}
	return text.String()
}

// Objects lists what the stamp follows.
func (s Stamp) Objects() (objects []Object) {
	for _, e := range s.entries {
		objects = append(objects, e.Object)
	}
	return objects
}

// parse returns the entries of an annotation that are comparable with s.
func (s Stamp) parse(annotation string) map[Object]entry {
	list, sameFormatAndKey := strings.CutPrefix(annotation, stampVersion+";"+s.keyID+";")
	if !sameFormatAndKey {
		return nil
	}
	entries := map[Object]entry{}
	for item := range strings.SplitSeq(list, ",") {
		id, value, _ := strings.Cut(item, "=")
		for _, kind := range kinds {
			name, found := strings.CutPrefix(id, stampKinds[kind])
			if e := (entry{Object{kind, name}, value}); found && len(value)-len(e.keySet()) == macLength {
				entries[e.Object] = e
			}
		}
	}
	return entries
}

// Compare sets a pod's annotation against the present stamp s.
//
// It returns the objects that have changed, and the annotation that the pod should
// carry: what it was born with where that is known and still followed, and the
// present state as a baseline where it is not.
func (s Stamp) Compare(annotation string, optIn *OptIn) (changed []Object, baseline string) {
	if annotation == s.String() {
		return nil, annotation
	}
	born := s.parse(annotation)
	kept := Stamp{keyID: s.keyID}
	for _, present := range s.entries {
		past, known := born[present.Object]
		delete(born, present.Object)
		switch {
		case known && present.value == "":
			kept.entries = append(kept.entries, past)
		case known && past.keySet() == present.keySet():
			kept.entries = append(kept.entries, past)
			if past.value != present.value {
				changed = append(changed, present.Object)
			}
		default:
			kept.entries = append(kept.entries, present)
		}
	}
	// An object that a pattern followed may be deleted only to come back different.
	for object, past := range born {
		if optIn != nil && optIn.MatchesPattern(object) && !slices.Contains(optIn.rules[object.Kind].excluded, object.Name) {
			kept.entries = append(kept.entries, past)
		}
	}
	slices.SortFunc(kept.entries, func(a, b entry) int { return a.Compare(b.Object) })
	return changed, kept.String()
}
