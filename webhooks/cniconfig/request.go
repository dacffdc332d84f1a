// Package cniconfig makes Windows pods request an address, so that the scheduler finds a node that has one.
package cniconfig

import (
	"context"
	"slices"

	"github.com/podfitter/podfitter/internal/podview"
	"github.com/podfitter/podfitter/webhooks"
)

// Requester is a webhooks.Mutator.
type Requester struct {
	// Active reports whether podfitter gives out addresses at present.
	Active func() bool
}

// Mutate implements webhooks.Mutator. It never denies.
func (r Requester) Mutate(_ context.Context, admission *webhooks.Admission) error {
	spec := &admission.Pod.Spec
	if !spec.NodeSelector.Windows() || spec.HostNetwork || len(spec.Containers) == 0 || !r.Active() {
		return nil
	}
	// Another webhook may have put its container before the one that has the request.
	if !slices.ContainsFunc(spec.Containers[1:], hasAddress) {
		admission.RequestAddress(podview.Position{})
	}
	return nil
}

func hasAddress(container podview.Container) bool {
	resources := container.Resources
	return resources != nil && resources.Limits != nil && resources.Limits.Addresses != nil && !resources.Limits.Addresses.IsZero()
}
