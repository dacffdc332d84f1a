// Package workload remembers pods and their owners, and answers who owns what.
package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that podfitter knows more of than their metadata.
var (
	PodKind     = schema.GroupKind{Kind: "Pod"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob     = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	ArgoRollout = schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
)

var builtIn = []schema.GroupKind{Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob}

// Kinds lists the custom owner kinds that podfitter may read. It is a pflag.Value.
type Kinds []schema.GroupKind

// DefaultKinds are those of Argo Rollouts and Knative Serving.
func DefaultKinds() Kinds {
	const knative = "serving.knative.dev"
	return Kinds{ArgoRollout, {Group: knative, Kind: "Service"}, {Group: knative, Kind: "Configuration"}, {Group: knative, Kind: "Revision"}}
}

var (
	kindSyntax    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
	versionSyntax = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
)

func parseKind(text string) (schema.GroupKind, error) {
	if !kindSyntax.MatchString(text) {
		return schema.GroupKind{}, fmt.Errorf("%q is not of the form Kind, Kind.group or Kind.version.group", text)
	}
	kind, group, _ := strings.Cut(text, ".")
	if version, rest, _ := strings.Cut(group, "."); versionSyntax.MatchString(version) {
		group = rest
	}
	return schema.GroupKind{Group: group, Kind: kind}, nil
}

// Resolve reads a kind as users write it, and says whether podfitter reads objects of
// that kind. For one that it does not read, an empty group stands for any.
func (k Kinds) Resolve(text string) (kind schema.GroupKind, readable bool, err error) {
	kind, err = parseKind(strings.TrimSpace(text))
	if err != nil {
		return kind, false, err
	}
	for _, known := range slices.Concat([]schema.GroupKind{PodKind}, builtIn, k) {
		if strings.EqualFold(kind.Kind, known.Kind) && (kind.Group == "" || kind.Group == known.Group) {
			return known, true, nil
		}
	}
	if first := kind.Kind[0]; first < 'A' || first > 'Z' {
		return kind, false, fmt.Errorf("%q is not a kind: write it as in a manifest, such as Deployment", text)
	}
	return kind, false, nil
}

// Set implements pflag.Value.
func (k *Kinds) Set(list string) error {
	*k = nil
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		kind, err := parseKind(text)
		if err != nil {
			return err
		}
		if !slices.Contains(builtIn, kind) && !slices.Contains(*k, kind) {
			*k = append(*k, kind)
		}
	}
	return nil
}

func (k *Kinds) String() string {
	names := make([]string, len(*k))
	for i, kind := range *k {
		names[i] = kind.String()
	}
	return strings.Join(names, ",")
}

// Type implements pflag.Value.
func (*Kinds) Type() string { return "kinds" }
