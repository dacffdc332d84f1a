package sidecar

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/podview"
)

// Layout is how a set of proxies fits into one pod.
type Layout struct {
	Sidecars []Sidecar
	// Variables and Dirs reach every container.
	Variables []Variable
	Dirs      []SharedDir
	// ShutdownSeconds is the least grace period that lets every proxy finish.
	ShutdownSeconds int64
}

// Sidecar is one proxy's container.
type Sidecar struct {
	*Plan
	*Rendering
	// Native is false for a regular container.
	Native bool
}

// Arrange fits the plans, sorted by SortPlans, into the pod. Retiring plans are left out.
// The result depends on nothing else, and is the same for a pod that already has it.
func Arrange(pod *podview.Pod, plans []*Plan, limits []*DefaultLimits) (*Layout, *Refusal) {
	if slices.ContainsFunc(plans, (*Plan).Retiring) {
		plans = slices.DeleteFunc(slices.Clone(plans), (*Plan).Retiring)
	}
	layout := &Layout{Sidecars: make([]Sidecar, len(plans))}
	if refusal := checkPlans(&pod.Spec, plans); refusal != nil || len(plans) == 0 {
		return layout, refusal
	}
	ports, refusal := assignPorts(&pod.Spec, plans)
	if refusal != nil {
		return nil, refusal
	}
	user := pod.Spec.SecurityContext.RunAsUser
	s := shape{root: user != nil && *user == 0}
	for i, plan := range plans {
		s.ports, ports = ports[:len(plan.Ports)], ports[len(plan.Ports):]
		s.regular = plan.Regular
		// A proxy that the pod already has stays in its list: it may be the only regular container.
		if position, existing := pod.Spec.Container(plan.ContainerName); existing != nil {
			if !plan.mayReplace(pod, position, existing) {
				return nil, refuse(NameConflict, "the pod has a container named %s, which %s would replace; rename one of them", plan.ContainerName, plan.Title)
			}
			s.regular = !position.Init
		}
		if s.unsized, refusal = unsized(plan, pod.Spec.Resources, limits); refusal != nil {
			return nil, refusal
		}
		layout.Sidecars[i] = Sidecar{plan, plan.render(s), !s.regular}
		layout.ShutdownSeconds = max(layout.ShutdownSeconds, plan.ShutdownSeconds)
	}
	if layout.Variables, refusal = mergeVariables(layout.Sidecars); refusal != nil {
		return nil, refusal
	}
	if layout.Dirs, refusal = shareDirs(&pod.Spec, layout.Sidecars); refusal != nil {
		return nil, refusal
	}
	return layout, nil
}

// mayReplace tells the proxy from a container of the user's own that has its name.
func (p *Plan) mayReplace(pod *podview.Pod, at podview.Position, namesake *podview.Container) bool {
	_, injected := pod.Metadata.Annotations[p.Digest.Key]
	// A copy of a pod may lack the digest, and so do the pods of another operator, which only a kind with a Revision has.
	return injected || at.Init && namesake.RestartPolicy == corev1.ContainerRestartPolicyAlways || p.Revision.Key != ""
}

func checkPlans(spec *podview.Spec, plans []*Plan) *Refusal {
	for i, plan := range plans {
		if len(plan.Invalid) > 0 {
			return refuse(InvalidProxy, "%s selects this pod but is invalid: %v", plan.Title, plan.Invalid.ToAggregate())
		}
		if spec.Windows() {
			return refuse(UnsupportedOS, "%s selects this pod, which runs on Windows, and its proxy is a Linux container", plan.Title)
		}
		for _, earlier := range plans[:i] {
			if earlier.ContainerName == plan.ContainerName {
				return refuse(NameConflict, "%s and %s both name their container %s; rename one of them", earlier.Title, plan.Title, plan.ContainerName)
			}
			for _, socket := range plan.Sockets {
				if slices.Contains(earlier.Sockets, socket) {
					return refuse(VolumeConflict, "socket %s is claimed by both %s and %s", socket, earlier.Title, plan.Title)
				}
			}
		}
	}
	return nil
}

func mergeVariables(sidecars []Sidecar) ([]Variable, *Refusal) {
	merged := make([]Variable, 0, len(sidecars[0].Variables))
	setBy := func(name string) string {
		return sidecars[slices.IndexFunc(sidecars, func(s Sidecar) bool { return indexOf(s.Variables, name) >= 0 })].Title
	}
	for _, s := range sidecars {
		for _, variable := range s.Variables {
			switch i := indexOf(merged, variable.Name); {
			case i < 0:
				merged = append(merged, variable)
			case variable.Additive && merged[i].Additive:
				merged[i].Value += " " + variable.Value
			case variable.Value != merged[i].Value:
				return nil, refuse(EnvVarConflict, "variable %s is set to %q by %s and to %q by %s",
					variable.Name, merged[i].Value, setBy(variable.Name), variable.Value, s.Title)
			}
		}
	}
	// A proxy gets these variables too, and they must not reconfigure it.
	for _, s := range sidecars {
		for _, own := range s.Container.View.Env {
			if i := indexOf(merged, own.Name); i >= 0 && (own.From != nil || own.Value != merged[i].Value) {
				return nil, refuse(EnvVarConflict, "variable %s is set for all containers by %s, and to another value in the proxy of %s",
					own.Name, setBy(own.Name), s.Title)
			}
		}
	}
	return merged, nil
}

func indexOf(variables []Variable, name string) int {
	for i := range variables {
		if variables[i].Name == name {
			return i
		}
	}
	return -1
}
