// Package netpol builds pods and policies for tests, and says what Kubernetes specifies for them.
package netpol

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Pod returns a running pod. Its labels are written as "app=web,tier=front".
func Pod(namespace, name, podLabels, hostIP string, addresses ...string) *corev1.Pod {
	set, err := labels.ConvertSelectorToLabelsMap(podLabels)
	if err != nil {
		panic(err)
	}
	pod := &corev1.Pod{
		Namespace: namespace, Name: name, Labels: set,
		Spec:   corev1.PodSpec{NodeName: "elsewhere", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, HostIP: hostIP, PodIP: addresses[0]},
	}
	for _, address := range addresses {
		pod.Status.PodIPs = append(pod.Status.PodIPs, corev1.PodIP{IP: address})
	}
	return pod
}

// Start creates the pod, and then reports its status as a kubelet would.
func Start(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	status := pod.Status.DeepCopy()
	if err := c.Create(ctx, pod); err != nil {
		return err
	}
	pod.Status = *status
	return c.Status().Update(ctx, pod)
}

// Policy returns a policy whose spec has the fields written, as a YAML flow mapping without its braces.
func Policy(namespace, name, spec string) *networkingv1.NetworkPolicy {
	policy := &networkingv1.NetworkPolicy{Namespace: namespace, Name: name}
	MustDecode(spec, &policy.Spec)
	return policy
}

// MustDecode reads a YAML flow mapping without its braces.
func MustDecode[T any](fields string, into *T) {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), into); err != nil {
		panic(fmt.Errorf("%s: %w", fields, err))
	}
}
