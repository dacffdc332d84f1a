package confighash

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// maxPatternSize leaves room for MaxObjects patterns of each kind, of an ordinary length.
const maxPatternSize = 100_000

var errTooComplex = errors.New("together they are too complex")

// patternBudget is the size of a workload's patterns so far. Repetition lets a
// kilobyte compile to a hundred megabytes, which every replica would keep.
type patternBudget int

// compile returns an expression that matches whole names only.
func (b *patternBudget) compile(entry string) (*regexp.Regexp, error) {
	// Parsed alone, an entry such as a)|(b cannot escape the anchors.
	parsed, err := syntax.Parse(entry, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := patternBudget(sizeOf(parsed))
	if *b+size > maxPatternSize {
		return nil, errTooComplex
	}
	*b += size
	return regexp.Compile("(?i)^(?:" + entry + ")$")
}

// sizeOf estimates the compiled size. The parser's own limits keep it from overflowing.
func sizeOf(expression *syntax.Regexp) int {
	size := 1 + len(expression.Rune)
	for _, part := range expression.Sub {
		size += sizeOf(part)
	}
	return size * max(expression.Min, expression.Max, 1)
}
