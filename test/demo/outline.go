package main

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
)

// inlineWidth is the longest that a value may be to go on one line.
const inlineWidth = 84

// defaulted lists, as "key: value", what the API server fills in.
var defaulted = []string{
	"terminationMessagePath: /dev/termination-log",
	"terminationMessagePolicy: File",
	"imagePullPolicy: IfNotPresent",
	"protocol: TCP",
	"scheme: HTTP",
	"successThreshold: 1",
	"resources: {}",
}

// outline returns, as lines of compact YAML, the parts of a pod that podfitter
// may add to, without what Kubernetes adds to every pod.
func outline(annotations map[string]string, spec corev1.PodSpec) ([]string, error) {
	spec = withoutServiceAccountToken(spec)
	// Going through JSON keeps the API's field names and their order.
	encoded, err := json.Marshal(struct {
		Annotations    map[string]string  `json:"annotations,omitempty"`
		InitContainers []corev1.Container `json:"initContainers,omitempty"`
		Containers     []corev1.Container `json:"containers"`
		Volumes        []corev1.Volume    `json:"volumes,omitempty"`
	}{annotations, spec.InitContainers, spec.Containers, spec.Volumes})
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(encoded, &document); err != nil {
		return nil, err
	}
	tidy(document.Content[0], 0)

	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSpace(text.String()), "\n"), nil
}

func withoutServiceAccountToken(spec corev1.PodSpec) corev1.PodSpec {
	const prefix = "kube-api-access-"
	spec = *spec.DeepCopy()
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, prefix) })
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts, func(m corev1.VolumeMount) bool {
				return strings.HasPrefix(m.Name, prefix)
			})
		}
	}
	return spec
}

// tidy drops defaulted fields, and puts each short mapping within a container on one line.
func tidy(node *yaml.Node, depth int) {
	const containerDepth = 2
	node.Style = 0
	for _, child := range node.Content {
		tidy(child, depth+1)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for field := range slices.Chunk(node.Content, 2) {
		if !slices.Contains(defaulted, field[0].Value+": "+inline(field[1])) {
			kept = append(kept, field...)
		}
	}
	node.Content = kept
	if depth > containerDepth && len(inline(node)) <= inlineWidth {
		node.Style = yaml.FlowStyle
	}
}

func inline(node *yaml.Node) string {
	flow := *node
	flow.Style = yaml.FlowStyle
	text, _ := yaml.Marshal(&flow) // cannot fail for a node that was parsed
	return strings.TrimSpace(string(text))
}
