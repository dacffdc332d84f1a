package elasticagent

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
)

// trustScript adds the CA file in its first argument to the system's store, where
// integrations look, and starts the agent. Elastic has UBI and Debian images.
const trustScript = `set -e
roots=$1
shift
if command -v update-ca-trust >/dev/null; then
  cp "$roots" /etc/pki/ca-trust/source/anchors/elasticsearch.crt
  update-ca-trust
elif command -v update-ca-certificates >/dev/null; then
  mkdir -p /usr/local/share/ca-certificates
  cp "$roots" /usr/local/share/ca-certificates/elasticsearch.crt
  update-ca-certificates
fi
exec /usr/bin/tini -- /usr/local/bin/docker-entrypoint -e "$@"
`

// template fills in what the user's template leaves open.
func (p *planner) template() corev1.PodTemplateSpec {
	template := *p.userTemplate().DeepCopy()
	template.ObjectMeta = p.inherit(template.ObjectMeta)
	template.Labels[agentv1.VersionLabel] = elastic.Tag(p.Spec.Version)
	pod := &template.Spec
	pod.AutomountServiceAccountToken = cmp.Or(pod.AutomountServiceAccountToken, new(true))
	if !slices.ContainsFunc(pod.Containers, isAgentContainer) {
		pod.Containers = slices.Insert(pod.Containers, 0, corev1.Container{Name: ContainerName})
	}
	container := &pod.Containers[slices.IndexFunc(pod.Containers, isAgentContainer)]

	container.Image = cmp.Or(container.Image, strings.TrimSpace(p.Spec.Image), p.defaultImage())
	// The user's variables come last, so that they can refer to the generated ones.
	container.Env = append(p.env, container.Env...)
	p.addResources(&container.Resources)
	p.addCommand(pod, container)
	p.addVolumes(pod, container)
	if p.IsServer() && !slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool {
		return port.ContainerPort == ServerPort || port.Name == p.scheme()
	}) {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: p.scheme(), ContainerPort: ServerPort, Protocol: corev1.ProtocolTCP})
	}
	return template
}

func (a Agent) defaultImage() string {
	if a.Version().AtLeast(9, 0) {
		return "docker.elastic.co/elastic-agent/elastic-agent:" + elastic.Tag(a.Spec.Version)
	}
	return "docker.elastic.co/beats/elastic-agent:" + elastic.Tag(a.Spec.Version)
}

func (a Agent) addResources(resources *corev1.ResourceRequirements) {
	if resources.Requests == nil && resources.Limits == nil {
		resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m"), corev1.ResourceMemory: resource.MustParse("400Mi")}
		if a.InFleet() {
			resources.Requests[corev1.ResourceMemory] = resource.MustParse("1Gi")
		}
		resources.Limits = resources.Requests.DeepCopy()
	}
	put := func(list *corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = amount
	}
	// An override takes the other bound with it, since a request above its limit is refused.
	for name, request := range a.Spec.Resources.Requests {
		put(&resources.Requests, name, request)
		if limit, limited := resources.Limits[name]; limited && limit.Cmp(request) < 0 {
			resources.Limits[name] = request
		}
	}
	for name, limit := range a.Spec.Resources.Limits {
		put(&resources.Limits, name, limit)
		_, chosen := a.Spec.Resources.Requests[name]
		if request := resources.Requests[name]; !chosen && request.Cmp(limit) > 0 {
			resources.Requests[name] = limit
		}
	}
}

func (p *planner) addCommand(pod *corev1.PodSpec, container *corev1.Container) {
	if container.Args == nil && p.readsConfig() {
		container.Args = []string{"-e", "-c", configPath}
	}
	if p.systemRoots == "" || container.Command != nil || !runsAsRoot(pod, container) {
		return
	}
	container.Command = []string{"/usr/bin/env", "bash", "-c", trustScript, ContainerName, p.systemRoots}
	container.Args = slices.DeleteFunc(container.Args, func(arg string) bool { return arg == "-e" })
}

func runsAsRoot(pod *corev1.PodSpec, container *corev1.Container) bool {
	var user *int64
	if pod.SecurityContext != nil {
		user = pod.SecurityContext.RunAsUser
	}
	if container.SecurityContext != nil {
		user = cmp.Or(container.SecurityContext.RunAsUser, user)
	}
	return user != nil && *user == 0
}

func (p *planner) addVolumes(pod *corev1.PodSpec, container *corev1.Container) {
	add := func(m Mount, volume corev1.Volume, mount corev1.VolumeMount) {
		if !p.replaces(m) {
			pod.Volumes = append(pod.Volumes, volume)
		}
		if !slices.ContainsFunc(container.VolumeMounts, m.collidesWith) {
			mount.Name, mount.MountPath = m.Volume, m.Path
			container.VolumeMounts = append(container.VolumeMounts, mount)
		}
	}
	config := Mount{Volume: "config", Path: configPath, Secret: p.SecretName(ConfigSecret)}
	configVolume := config.volume()
	configVolume.Secret.DefaultMode = new(int32(0o440))
	add(config, configVolume, corev1.VolumeMount{SubPath: ConfigKey, ReadOnly: true})
	if p.hasStateVolume() {
		volume, subPathExpr := p.stateVolume()
		add(stateMount, volume, corev1.VolumeMount{SubPathExpr: subPathExpr})
	}
	for _, m := range p.mounts {
		add(m, m.volume(), corev1.VolumeMount{ReadOnly: true})
	}
}
