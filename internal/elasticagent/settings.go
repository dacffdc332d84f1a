package elasticagent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	// maxConfigBytes leaves room in a Secret for the rendered form.
	maxConfigBytes = 512 << 10
	maxConfigDepth = 64
)

// Settings is a tree of JSON values without dotted keys. An agent's config has no fixed schema.
type Settings = map[string]any

var (
	errTooLarge = fmt.Errorf("it is larger than %d KiB", maxConfigBytes>>10)
	errTooDeep  = fmt.Errorf("it is nested more than %d levels deep", maxConfigDepth)
	// plainDottedKey leaves out [a.b] and ${a.b}, whose dots are not nesting.
	plainDottedKey = regexp.MustCompile(`^[^.\[{]+(\.[^.\[{]+)+$`)
)

// ParseSettings reads YAML that comes from a Secret, so its errors quote none of it.
func ParseSettings(text []byte) (Settings, error) {
	if len(text) > maxConfigBytes {
		return nil, errTooLarge
	}
	var settings Settings
	documents := yamlstream.NewYAMLReader(bufio.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff")))))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return settings, nil
		}
		if err != nil {
			return nil, invalidYAML(err)
		}
		if err := vetYAML(document); err != nil {
			return nil, err
		}
		// YAML 1.1, which the agent reads, gives the values.
		data, err := yaml.YAMLToJSON(document)
		if err != nil {
			return nil, invalidYAML(err)
		}
		parsed, err := settingsFromJSON(data)
		switch {
		case errors.As(err, new(*conflictError)):
			return nil, errors.New("a setting is given twice, once with a dotted key")
		case err != nil:
			return nil, err
		case len(parsed) > 0 && settings != nil:
			return nil, errors.New("it has more than one YAML document")
		case len(parsed) > 0:
			settings = parsed
		}
	}
}

func settingsFromJSON(data []byte) (Settings, error) {
	if len(data) > maxConfigBytes {
		return nil, errTooLarge
	}
	var settings Settings
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // A float64 would round a large integer.
	if decoder.Decode(&settings) != nil {
		return nil, errors.New("it is not a map of settings")
	}
	return expandMap(settings, 1)
}

type conflictError struct{ key string }

func (e *conflictError) Error() string {
	return fmt.Sprintf("setting %q is given twice, once with a dotted key", e.key)
}

func expandMap(settings Settings, depth int) (Settings, error) {
	expanded := Settings{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		path := []string{key}
		if plainDottedKey.MatchString(key) {
			path = strings.Split(key, ".")
		}
		value, err := expand(settings[key], depth+len(path))
		if err != nil {
			return nil, err
		}
		for _, step := range slices.Backward(path[1:]) {
			value = Settings{step: value}
		}
		if !unite(expanded, path[0], value) {
			return nil, &conflictError{key}
		}
	}
	return expanded, nil
}

func expand(value any, depth int) (_ any, err error) {
	if depth > maxConfigDepth+1 {
		return nil, errTooDeep
	}
	switch typed := value.(type) {
	case Settings:
		return expandMap(typed, depth)
	case []any:
		for i := range typed {
			if typed[i], err = expand(typed[i], depth+1); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

// unite adds a value beside those of the same document, where neither can be said to win.
func unite(settings Settings, key string, value any) bool {
	existing, taken := settings[key]
	if !taken {
		settings[key] = value
		return true
	}
	into, wasMap := existing.(Settings)
	from, isMap := value.(Settings)
	if !wasMap || !isMap {
		return false
	}
	for key, value := range from {
		if !unite(into, key, value) {
			return false
		}
	}
	return true
}

// overlay merges maps, appends lists, and otherwise lets the user's value win.
func overlay(generated, user any) any {
	switch base := generated.(type) {
	case Settings:
		if over, isMap := user.(Settings); isMap {
			for key, value := range over {
				base[key] = overlay(base[key], value)
			}
			return base
		}
	case []any:
		if over, isList := user.([]any); isList {
			return append(base, over...)
		}
	}
	return user
}
