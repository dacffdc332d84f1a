package sidecar

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/podview"
)

// portClaim is held by a container, or by one of a plan's ports.
type portClaim struct {
	container string
	plan      *Plan
	purpose   string
}

func (c portClaim) String() string {
	if c.plan == nil {
		return "container " + c.container
	}
	return c.plan.Title + " (" + c.purpose + ")"
}

// assignPorts returns a number for each port of each plan, in order.
// Fixed ports are claimed first, so a movable one never takes what a later plan asks for.
func assignPorts(spec *podview.Spec, plans []*Plan) ([]int32, *Refusal) {
	claims := make(map[int32]portClaim, 8)
	for _, container := range spec.All() {
		if isProxy(container, plans) {
			continue
		}
		for _, port := range container.Ports {
			if port.Protocol == "" || port.Protocol == corev1.ProtocolTCP {
				claims[port.Number] = portClaim{container: container.Name}
			} else if _, claimed := claims[port.Number]; !claimed {
				claims[port.Number] = portClaim{} // avoided, but no conflict
			}
		}
	}
	count := 0
	for _, plan := range plans {
		count += len(plan.Ports)
		for _, port := range plan.Ports {
			if port.Movable {
				continue
			}
			claim := portClaim{plan: plan, purpose: port.Purpose}
			if holder := claims[port.Number]; holder != (portClaim{}) {
				return nil, refuse(PortConflict, "port %d is claimed by both %s and %s", port.Number, holder.String(), claim.String())
			}
			claims[port.Number] = claim
		}
	}
	numbers := make([]int32, 0, count)
	for _, plan := range plans {
		for _, port := range plan.Ports {
			number := port.Number
			if port.Movable {
				for _, taken := claims[number]; taken; _, taken = claims[number] {
					number++
				}
				if number > 65535 {
					return nil, refuse(PortConflict, "no port from %d is free for %s (%s)", port.Number, plan.Title, port.Purpose)
				}
				claims[number] = portClaim{}
			}
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

func isProxy(container *podview.Container, plans []*Plan) bool {
	return slices.ContainsFunc(plans, func(plan *Plan) bool { return plan.ContainerName == container.Name })
}
