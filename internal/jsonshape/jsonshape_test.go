package jsonshape

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// walk reads one value with the standard decoder, and returns its depth.
func walk(decoder *json.Decoder, shape *Shape) (depth int) {
	token, _ := decoder.Token()
	open, nests := token.(json.Delim)
	if !nests {
		return 0
	}
	for decoder.More() {
		if open == '{' {
			_, _ = decoder.Token()
			shape.Members++
		} else {
			shape.Items++
		}
		depth = max(depth, walk(decoder, shape))
	}
	_, _ = decoder.Token()
	return depth + 1
}

func FuzzShapeAgreesWithTheStandardDecoder(f *testing.F) {
	for _, seed := range []string{`{"a":[1, "],\"[:", {}, [ ], [[null]]],"b\\":{"c":{}}}`, `[]`, `"\`, `]]},`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := Of(data)
		if !json.Valid(data) {
			return
		}
		var want Shape
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		want.Depth = walk(decoder, &want)
		require.Equal(t, want, got)
	})
}
