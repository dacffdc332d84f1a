package elasticagent

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// In reports whether the agent's container has the mount, in a pod that may be of an earlier spec.
func (m Mount) In(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(agentContainer(pod).VolumeMounts, func(mount corev1.VolumeMount) bool {
		return mount.Name == m.Volume && mount.MountPath == m.Path
	})
}

// PointsAt reports whether such a pod connects to this very server, and finds its roots where a new pod would.
func (a Agent) PointsAt(pod *corev1.PodSpec, server ServerAccess) bool {
	sameURL := a.SetsServerURL() || slices.Contains(agentContainer(pod).Env, plainVariable(serverURLVariable, server.URL))
	return server.URL != "" && sameURL && a.ServerRootsMount().In(pod) == (len(server.Roots) > 0)
}
