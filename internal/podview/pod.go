// Package podview declares the fields of a pod that podfitter reads.
//
// Decoding these alone costs a fraction of a whole corev1.Pod. A view is never
// written back, so the fields that it lacks cannot be lost.
package podview

import (
	"encoding/json"
	"fmt"
	"iter"

	fastjson "github.com/goccy/go-json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Pod is a pod or a pod template.
type Pod struct {
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
}

// Metadata is a view of metav1.ObjectMeta.
type Metadata struct {
	Name            string                  `json:"name"`
	Labels          labels.Set              `json:"labels"`
	Annotations     map[string]string       `json:"annotations"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
}

// Spec is a view of corev1.PodSpec.
type Spec struct {
	InitContainers  []Container                  `json:"initContainers"`
	Containers      []Container                  `json:"containers"`
	Volumes         []Volume                     `json:"volumes"`
	GracePeriod     *int64                       `json:"terminationGracePeriodSeconds"`
	Resources       *corev1.ResourceRequirements `json:"resources"`
	OS              corev1.PodOS                 `json:"os"`
	NodeSelector    NodeSelector                 `json:"nodeSelector"`
	SecurityContext SecurityContext              `json:"securityContext"`
	HostNetwork     bool                         `json:"hostNetwork"`
}

// NodeSelector holds the node labels that name an operating system.
type NodeSelector struct {
	OS     corev1.OSName `json:"kubernetes.io/os"`
	BetaOS corev1.OSName `json:"beta.kubernetes.io/os"`
}

// SecurityContext is a view of corev1.PodSecurityContext.
type SecurityContext struct {
	RunAsUser *int64 `json:"runAsUser"`
}

// Container is a view of corev1.Container.
type Container struct {
	Name          string                        `json:"name"`
	Image         string                        `json:"image"`
	Command       []string                      `json:"command"`
	Args          []string                      `json:"args"`
	RestartPolicy corev1.ContainerRestartPolicy `json:"restartPolicy"`
	Ports         []Port                        `json:"ports"`
	Env           []Variable                    `json:"env"`
	EnvFrom       []corev1.EnvFromSource        `json:"envFrom"`
	VolumeMounts  []Mount                       `json:"volumeMounts"`
	VolumeDevices []corev1.VolumeDevice         `json:"volumeDevices"`
	Resources     *Resources                    `json:"resources"`
}

// Resources is a view of a container's corev1.ResourceRequirements.
type Resources struct {
	Limits   *ResourceList `json:"limits,omitempty"`
	Requests *ResourceList `json:"requests,omitempty"`
}

// ResourceList holds the one resource that podfitter sets. A map would cost every pod far more.
type ResourceList struct {
	Addresses *resource.Quantity `json:"vpc.amazonaws.com/PrivateIPv4Address,omitempty"`
}

// Port is a view of corev1.ContainerPort.
type Port struct {
	Name     string          `json:"name"`
	Number   int32           `json:"containerPort"`
	Protocol corev1.Protocol `json:"protocol"`
}

// Variable is a view of corev1.EnvVar.
type Variable struct {
	Name  string          `json:"name"`
	Value string          `json:"value"`
	From  *VariableSource `json:"valueFrom,omitempty"`
}

// VariableSource is a view of corev1.EnvVarSource.
type VariableSource struct {
	ConfigMap *KeyRef `json:"configMapKeyRef"`
	Secret    *KeyRef `json:"secretKeyRef"`
}

// KeyRef selects one key of a ConfigMap or Secret.
type KeyRef struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Optional bool   `json:"optional"`
}

// Mount is a view of corev1.VolumeMount.
type Mount struct {
	Volume      string `json:"name"`
	Path        string `json:"mountPath"`
	SubPath     string `json:"subPath,omitempty"`
	SubPathExpr string `json:"subPathExpr,omitempty"`
}

// Of returns the view of a typed pod template.
func Of(template *corev1.PodTemplateSpec) *Pod {
	pod, _ := convert[Pod](template)
	return &pod
}

// Encoded is a whole container, ready for a patch, with its view.
type Encoded struct {
	View Container
	JSON json.RawMessage
}

// Encode prepares a container for a patch.
func Encode(container *corev1.Container) *Encoded {
	view, encoded := convert[Container](container)
	return &Encoded{view, encoded}
}

func convert[View Pod | Container | Volume, Typed *corev1.PodTemplateSpec | *corev1.Container | *corev1.Volume](typed Typed) (view View, encoded []byte) {
	// Going through JSON keeps one definition of the view. Neither step can fail for these types.
	encoded, err := json.Marshal(typed)
	if err == nil {
		err = fastjson.Unmarshal(encoded, &view)
	}
	if err != nil {
		panic(fmt.Errorf("viewing a %T: %w", typed, err))
	}
	return view, encoded
}

// Windows reports whether the pod asks for a Windows node.
func (s *Spec) Windows() bool {
	return s.OS.Name == corev1.Windows || s.NodeSelector.Windows()
}

// Windows reports whether either label selects Windows nodes.
func (s NodeSelector) Windows() bool { return s.OS == corev1.Windows || s.BetaOS == corev1.Windows }

// Position locates a container in a pod.
type Position struct {
	Init  bool
	Index int
}

// All yields the init containers, then the regular ones.
func (s *Spec) All() iter.Seq2[Position, *Container] {
	return func(yield func(Position, *Container) bool) {
		for i := range s.InitContainers {
			if !yield(Position{Init: true, Index: i}, &s.InitContainers[i]) {
				return
			}
		}
		for i := range s.Containers {
			if !yield(Position{Index: i}, &s.Containers[i]) {
				return
			}
		}
	}
}

// Container returns the named container, or nil.
func (s *Spec) Container(name string) (Position, *Container) {
	for position, container := range s.All() {
		if container.Name == name {
			return position, container
		}
	}
	return Position{}, nil
}

// Volume returns the named volume and its index, or nil.
func (s *Spec) Volume(name string) (int, *Volume) {
	for i := range s.Volumes {
		if s.Volumes[i].Name == name {
			return i, &s.Volumes[i]
		}
	}
	return 0, nil
}
