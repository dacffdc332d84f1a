package main

import (
	"fmt"
	"slices"
	"strings"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value *T
	words []string
}

func oneOf[T ~string](value *T, allowed ...T) choice[T] {
	c := choice[T]{value: value}
	for _, word := range allowed {
		c.words = append(c.words, string(word))
	}
	return c
}

func (c choice[T]) Set(text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose %s", strings.Join(c.words, " or "))
	}
	*c.value = T(word)
	return nil
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return strings.Join(c.words, "|") }
