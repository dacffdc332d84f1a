package inject

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// maxFieldDepth is beyond the deepest field of a pod template in a CronJob.
const maxFieldDepth = 20

// faultyField finds the value that keeps text from being decoded, by decoding each part alone.
// The decoder's own errors leave out list indexes, and for a quantity or a time the whole path.
func faultyField(text []byte, into runtime.Object) (at *field.Path) {
	var before, after string
	fails := func(open string, part json.RawMessage, closing string) bool {
		if strictjson.UnmarshalCaseSensitivePreserveInts([]byte(before+open+string(part)+closing+after), into.DeepCopyObject()) == nil {
			return false
		}
		before, text, after = before+open, part, closing+after
		return true
	}
	for range maxFieldDepth {
		var members map[string]json.RawMessage
		var items []json.RawMessage
		switch {
		case json.Unmarshal(text, &members) == nil && !fails("", json.RawMessage("{}"), ""):
			keys := slices.Sorted(maps.Keys(members))
			i := slices.IndexFunc(keys, func(key string) bool {
				quoted, _ := json.Marshal(key) // never fails
				return fails("{"+string(quoted)+":", members[key], "}")
			})
			if i < 0 {
				return at
			}
			at = at.Child(keys[i])
		case members == nil && json.Unmarshal(text, &items) == nil && !fails("", json.RawMessage("[]"), ""):
			i := slices.IndexFunc(items, func(item json.RawMessage) bool { return fails("[", item, "]") })
			if i < 0 {
				return at
			}
			at = at.Index(i)
		default:
			return at
		}
	}
	return at
}
