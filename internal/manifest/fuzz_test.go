package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
)

var fuzzManifests = []string{
	`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"b","labels":{"c":"d"},"annotations":{"e":"f"}},"data":{"g":"h"}}`,
	`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"a"},"spec":{"replicas":2,"template":{"spec":{"containers":[{"name":"a","ports":[{"containerPort":1}]}]}}},"status":{}}`,
	`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"a/b~":[1.5,null,{"c":9007199254740993}]}}`,
}

func decodeRaw(raw []byte) (Manifest, *Desired, error) {
	m := Parse(raw)
	if m.Err != nil {
		return m, nil, m.Err
	}
	desired, err := m.Decode()
	return m, desired, err
}

// What is pruned goes by the header, and what is applied by the whole. They must name one object.
func FuzzManifestIsAppliedUnderItsIdentity(f *testing.F) {
	for _, seed := range fuzzManifests {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		// The API server has decoded and encoded it.
		var stored any
		if json.Unmarshal(raw, &stored) != nil {
			return
		}
		raw, _ = json.Marshal(stored)
		m, desired, err := decodeRaw(raw)
		if err != nil {
			return
		}
		object := desired.Object
		applied := Key{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
		require.Equal(t, m.Key, applied)
		stamped, err := desired.Stamped(placement.ClientSideApply)
		require.NoError(t, err)
		require.True(t, Untouched(stamped, stamped.DeepCopy()))
		differences, err := Diff(object, stamped)
		require.NoError(t, err)
		require.Empty(t, differences, "podfitter's own annotations are no drift")
	})
}

func FuzzDiffIsEmptyOnlyForEqualObjects(f *testing.F) {
	for _, a := range fuzzManifests {
		for _, b := range fuzzManifests {
			f.Add([]byte(a), []byte(b))
		}
		f.Add([]byte(a), []byte(`{"`+strings.Repeat("é", maxValueBytes)+`":1,`+a[1:]))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		_, hub, hubErr := decodeRaw(a)
		_, member, memberErr := decodeRaw(b)
		if hubErr != nil || memberErr != nil {
			return
		}
		differences, err := Diff(hub.Object, member.Object)
		require.NoError(t, err)
		// Encoding makes 1.0 and 1 the same.
		left, _ := json.Marshal(comparedPart(hub.Object))
		right, _ := json.Marshal(comparedPart(member.Object))
		require.Equal(t, bytes.Equal(left, right), len(differences) == 0)
		require.LessOrEqual(t, len(differences), maxDifferences)
		for _, difference := range differences {
			for _, text := range []string{difference.Path, difference.ValueInHub, difference.ValueInMember} {
				require.True(t, utf8.ValidString(text) && len(text) <= maxValueBytes, "%q", text)
			}
		}
	})
}

// Wherever the value is in a Secret's body, it reaches no error, annotation or difference.
func FuzzSecretValueIsNeverShown(f *testing.F) {
	const value = "hunter2hunter2h"
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	for _, seed := range []string{`"stringData":{"k":"@"}`, `"data":{"k":"#","l":null}`, `"data":{"k":"@!"}`, `"stringdata":{"k":["@"]}`, `"data":"@"`} {
		f.Add(seed)
	}
	secret := func(fields string) []byte {
		return fmt.Appendf(nil, `{%s,"apiVersion":"v1","kind":"Secret","type":"Opaque","immutable":false,"metadata":{"name":"a"}}`, fields)
	}
	_, other, err := decodeRaw(secret(`"data":{"k":"b3RoZXI="}`))
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, fields string) {
		var tree any
		if json.Unmarshal(secret(fields), &tree) != nil {
			return
		}
		raw, _ := json.Marshal(plantIn(tree, strings.NewReplacer("@", value, "#", encoded)))
		_, desired, err := decodeRaw(raw)
		shown := fmt.Sprint(err)
		if err == nil {
			stamped, stampErr := desired.Stamped(placement.ClientSideApply)
			forth, forthErr := Diff(desired.Object, other.Object)
			back, backErr := Diff(other.Object, desired.Object)
			shown = fmt.Sprint(stamped.GetAnnotations(), desired.Notes, forth, back, stampErr, forthErr, backErr)
		}
		require.NotContains(t, shown, value)
		require.NotContains(t, shown, encoded)
	})
}

// plantIn leaves keys alone, which are not secret.
func plantIn(tree any, plant *strings.Replacer) any {
	switch tree := tree.(type) {
	case string:
		return plant.Replace(tree)
	case []any:
		for i := range tree {
			tree[i] = plantIn(tree[i], plant)
		}
	case map[string]any:
		for key := range tree {
			tree[key] = plantIn(tree[key], plant)
		}
	}
	return tree
}

func TestDepthAndPathsAreBounded(t *testing.T) {
	widget := func(spec string) []byte {
		return []byte(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"spec":` + spec + `}`)
	}
	deep := Parse(widget(strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth)))
	require.ErrorContains(t, deep.Err, "levels deep")
	require.Equal(t, "a", deep.Name, "its object is still wanted")

	_, hub, hubErr := decodeRaw(widget(`{"` + strings.Repeat("k", 1<<16) + `":1}`))
	_, member, memberErr := decodeRaw(widget(`{}`))
	require.NoError(t, errors.Join(hubErr, memberErr))
	differences, err := Diff(hub.Object, member.Object)
	require.NoError(t, err)
	require.Len(t, differences[0].Path, maxValueBytes)
}
