//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/test/netpol"
)

var slicesFollow = required("A policy's slices list just its pods")

// policies churns the resolver. The enforcer needs a node, and has its faults in test/packets.
type policies struct{ addresses atomic.Int32 }

func (*policies) setUp(r *run, _ string) error { return r.record(&endpoints.PolicyEndpoint{}) }

func (p *policies) churn(e *episode) error {
	policy := netpol.Policy(e.namespace, e.name, fmt.Sprintf("podSelector: {matchLabels: {app: %s}}, ingress: [{from: [{podSelector: {matchLabels: {app: %[1]s}}}]}]", e.name))
	var pods []*corev1.Pod
	var want []string
	add := func() error {
		serial := p.addresses.Add(1)
		pod, address := fixture.Pod(e.namespace, fmt.Sprint(e.name, "-", serial)), fmt.Sprintf("10.1.%d.%d", serial/256, serial%256)
		pod.Labels[fixture.AppLabel], pod.Annotations = e.name, map[string]string{controlplane.ManualStatusAnnotation: "true"}
		pods, want = append(pods, pod), append(want, address)
		status := controlplane.Merge(`{"status":{"phase":"Running","hostIP":"192.0.2.1","podIP":%q,"podIPs":[{"ip":%[1]q}]}}`, address)
		return errors.Join(e.create(pod), e.write(func() error { return e.Client.Status().Patch(e.ctx, pod.DeepCopy(), status) }))
	}
	leave := func(change func(*corev1.Pod) error) func() error {
		return func() error {
			pod := pods[0]
			pods, want = pods[1:], want[1:]
			return change(pod)
		}
	}
	step := func(action string, change func() error) func() error {
		return func() error {
			e.ledger.did(action)
			err := change()
			e.ledger.judge(slicesFollow, e.explain(e.eventually(func() error { return listsJust(e, want) })))
			time.Sleep(rolloutDelay)
			return err
		}
	}
	return inTurn(add, add, add, step("policies created", func() error { return e.create(policy) }), func() error {
		return e.inAnyOrder(
			step("peers added", add),
			step("peers deleted", leave(func(pod *corev1.Pod) error { return e.delete(pod) })),
			step("peers relabelled", leave(func(pod *corev1.Pod) error { return e.patch(pod, `{"metadata":{"labels":null}}`) })),
			step("slices deleted", func() error {
				stored, err := slicesOf(e)
				for i := range stored {
					err = errors.Join(err, e.delete(&stored[i]))
				}
				return err
			}),
		)
	})
}

func slicesOf(e *episode) ([]endpoints.PolicyEndpoint, error) {
	var list endpoints.PolicyEndpointList
	err := e.eventually(func() error { return e.Client.List(e.ctx, &list, client.InNamespace(e.namespace)) })
	return slices.DeleteFunc(list.Items, func(slice endpoints.PolicyEndpoint) bool { return slice.Spec.PolicyRef.Name != e.name }), err
}

func listsJust(e *episode, addresses []string) error {
	stored, err := slicesOf(e)
	var targets, peers []string
	for _, slice := range stored {
		for _, target := range slice.Spec.PodSelectorEndpoints {
			targets = append(targets, target.PodIP)
		}
		for _, peer := range slice.Spec.Ingress {
			peers = append(peers, peer.CIDR)
		}
	}
	slices.Sort(targets)
	slices.Sort(peers)
	if want := slices.Sorted(slices.Values(addresses)); err == nil && (!slices.Equal(targets, want) || !slices.Equal(peers, want)) {
		return fmt.Errorf("its targets are %v and its peers %v, not %v", targets, peers, want)
	}
	return err
}
