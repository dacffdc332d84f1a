package confighash

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// MaxObjects bounds a stamp, which shares a pod's 256 KiB of annotations.
	MaxObjects = 500

	macBytes  = 9
	macLength = macBytes / 3 * 4
)

// ErrNoKey means that stamps cannot be made or compared yet.
var ErrNoKey = errors.New("the key in Secret " + KeySecretName + " is not loaded")

// Stamper makes stamps from the present contents, under this installation's key.
type Stamper struct {
	*Contents
	key          atomic.Pointer[key]
	keyListeners []func()
}

type key struct {
	secret []byte
	id     string
	macs   sync.Pool
}

// macState is reused because keying an HMAC costs more than hashing one object's digests.
type macState struct {
	hash.Hash
	input, keySet, sum []byte
}

// NewStamper returns a Stamper that has no key yet.
func NewStamper(contents *Contents) *Stamper { return &Stamper{Contents: contents} }

// SetKey switches to another key. Stamps made under the old one become incomparable.
func (s *Stamper) SetKey(secret []byte) {
	k := &key{secret: secret}
	k.macs.New = func() any { return &macState{Hash: hmac.New(sha256.New, secret)} }
	mac := k.macs.Get().(*macState)
	mac.Write([]byte("key id"))
	k.id = base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:6])
	s.key.Store(k)
	for _, listener := range s.keyListeners {
		listener()
	}
}

// OnKeyChange adds a listener for SetKey. Add it before the first call.
func (s *Stamper) OnKeyChange(listener func()) { s.keyListeners = append(s.keyListeners, listener) }

// Stamp returns the present state of what the opt-in follows, for a pod with the given refs.
// The uses in always are followed whatever the opt-in, which may be nil.
func (s *Stamper) Stamp(namespace string, optIn *OptIn, refs []Ref, always ...Ref) (Stamp, error) {
	optIn = cmp.Or(optIn, &noOptIn)
	k := s.key.Load()
	if k == nil {
		return Stamp{}, ErrNoKey
	}
	mac := k.macs.Get().(*macState)
	defer k.macs.Put(mac)

	refs, named := s.withNamed(namespace, optIn, refs)
	stamp := Stamp{keyID: k.id, entries: make([]entry, 0, min(len(refs), MaxObjects))}
	for len(refs) > 0 {
		object, end := refs[0].Object, 1
		for end < len(refs) && refs[end].Object == object {
			end++
		}
		uses, r, summary := refs[:end], &optIn.rules[object.Kind], s.get(namespace, object)
		refs = refs[end:]
		if !named[object] && !r.follows(summary) {
			uses = sortRefs(slices.DeleteFunc(slices.Clone(always), func(use Ref) bool { return use.Object != object }))
		}
		if r.skips(object.Name, summary) || !slices.ContainsFunc(uses, func(use Ref) bool { return use.Read }) {
			continue
		}
		if len(stamp.entries) == MaxObjects {
			return Stamp{}, fmt.Errorf("the workload follows more than %d ConfigMaps and Secrets", MaxObjects)
		}
		stamp.entries = append(stamp.entries, entry{object, mac.value(namespace, uses, summary)})
	}
	return stamp, nil
}

func (r *rules) skips(name string, summary *Summary) bool {
	return slices.Contains(r.excluded, name) || summary != nil && summary.ignored
}

func (r *rules) follows(summary *Summary) bool {
	// An object that is absent may yet appear with the match annotation.
	return r.auto || r.search && (summary == nil || summary.match)
}

// withNamed adds a use of the whole object for each one that the annotations name.
func (s *Stamper) withNamed(namespace string, optIn *OptIn, refs []Ref) ([]Ref, map[Object]bool) {
	var added []Ref
	for _, kind := range kinds {
		r := &optIn.rules[kind]
		for _, name := range r.extras {
			added = append(added, Ref{Object: Object{kind, name}, Read: true})
		}
		for _, name := range slices.Concat(r.names, s.matching(namespace, kind, r)) {
			// Reloader's names react to content alone, unless the pod itself can do without the object.
			object := Object{kind, name}
			consumed := slices.ContainsFunc(refs, func(ref Ref) bool { return ref.Object == object })
			added = append(added, Ref{Object: object, Read: true, Required: !consumed})
		}
	}
	if len(added) == 0 {
		return refs, nil
	}
	named := make(map[Object]bool, len(added))
	for _, ref := range added {
		named[ref.Object] = true
	}
	return sortRefs(append(added, refs...)), named
}

// value digests what a pod sees of one object, so an absent object equals an empty one.
func (m *macState) value(namespace string, uses []Ref, summary *Summary) string {
	whole := false
	for _, use := range uses {
		if !use.satisfiedBy(summary) {
			return ""
		}
		whole = whole || use.Read && use.Key == ""
	}

	// No name or key can contain a zero byte, so the input is unambiguous.
	m.input = append(append(m.input[:0], namespace...), 0, byte(uses[0].Kind))
	m.input = append(append(m.input, uses[0].Name...), 0)
	m.keySet = m.keySet[:0]
	if whole && summary != nil {
		for _, k := range summary.keys {
			m.add(k)
		}
	}
	previous := ""
	for _, use := range uses {
		if whole || !use.Read || use.Key == previous {
			continue
		}
		previous = use.Key
		m.keySet = append(append(m.keySet, use.Key...), 0)
		if k, found := summary.find(use.Key); found {
			m.add(k)
		}
	}
	m.Reset()
	m.Write(m.input)
	m.sum = m.Sum(m.sum[:0])

	value := make([]byte, 0, 32)
	if !whole {
		var checksum [4]byte
		binary.BigEndian.PutUint32(checksum[:], crc32.ChecksumIEEE(m.keySet))
		value = append(base64.RawURLEncoding.AppendEncode(value, checksum[:3]), '.')
	}
	return string(base64.RawURLEncoding.AppendEncode(value, m.sum[:macBytes]))
}

func (m *macState) add(k keyDigest) {
	m.input = append(append(append(m.input, k.key...), 0), k.digest[:]...)
}
