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
			if isTCP(port) {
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
			if refusal := checkName(spec, plans, plan, port); refusal != nil {
				return nil, refusal
			}
			if port.Movable || port.FromApplication != "" {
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
			if port.FromApplication != "" {
				if _, number = applicationPort(spec, plans, port.FromApplication); number == 0 {
					return nil, refuse(PortMissing, "%s forwards to the port named %s, and no container of the pod declares such a TCP port", plan.Title, port.FromApplication)
				}
			} else if port.Movable {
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

// checkName keeps a Service that targets the proxy by name from reaching the application instead.
func checkName(spec *podview.Spec, plans []*Plan, plan *Plan, port Port) *Refusal {
	if port.Name == "" {
		return nil
	}
	if container, number := applicationPort(spec, plans, port.Name); number != 0 {
		return refuse(PortConflict, "port name %s is used by both container %s and %s, so a Service could reach either; rename one", port.Name, container, plan.Title)
	}
	for _, other := range plans {
		if other != plan && slices.ContainsFunc(other.Ports, func(p Port) bool { return p.Name == port.Name }) {
			return refuse(PortConflict, "port name %s is used by both %s and %s, so a Service could reach either; rename one", port.Name, plan.Title, other.Title)
		}
	}
	return nil
}

// applicationPort returns zero if none of the pod's own containers has a TCP port of that name.
func applicationPort(spec *podview.Spec, plans []*Plan, name string) (container string, number int32) {
	for _, c := range spec.All() {
		for _, port := range c.Ports {
			if port.Name == name && isTCP(port) && !isProxy(c, plans) {
				return c.Name, port.Number
			}
		}
	}
	return "", 0
}

func isTCP(port podview.Port) bool { return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP }

func isProxy(container *podview.Container, plans []*Plan) bool {
	return slices.ContainsFunc(plans, func(plan *Plan) bool { return plan.ContainerName == container.Name })
}
