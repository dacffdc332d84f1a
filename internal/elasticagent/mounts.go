package elasticagent

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	configPath = "/etc/agent/" + ConfigKey
	homePath   = "/usr/share/elastic-agent"
	statePath  = homePath + "/state"
)

// Mount is a volume of the agent's container, usually a Secret.
type Mount struct {
	Volume, Path string
	Secret       string
	items        []corev1.KeyToPath
}

var stateMount = Mount{Volume: "agent-data", Path: statePath}

func (m Mount) file(name string) string { return path.Join(m.Path, name) }

func (m Mount) volume() corev1.Volume {
	return corev1.Volume{Name: m.Volume, Secret: &corev1.SecretVolumeSource{SecretName: m.Secret, Items: m.items}}
}

func associationPath(kind, namespace, name string) string {
	return path.Join("/mnt/elastic-internal", kind+"-association", namespace, name, "certs")
}

func outputRootsKey(i int) string { return fmt.Sprintf("ca-%d.crt", i) }

// outputMount holds the CA of one of elasticsearchRefs.
func (a Agent) outputMount(i int) Mount {
	return Mount{
		Volume: fmt.Sprint("elasticsearch-certs-", i), Path: associationPath("elasticsearch", a.Namespace, a.Spec.ElasticsearchRefs[i].SecretName),
		Secret: a.SecretName(ElasticsearchRootsSecret), items: []corev1.KeyToPath{{Key: outputRootsKey(i), Path: RootsKey}},
	}
}

// clusterMount holds the CA of the Elasticsearch behind a Fleet Server. Outputs in Kibana quote its path.
func (a Agent) clusterMount(namespace, secretName string) Mount {
	return Mount{Volume: "elasticsearch-certs", Path: associationPath("elasticsearch", namespace, secretName), Secret: a.SecretName(ElasticsearchRootsSecret)}
}

// ServerRootsMount holds the CA of the Fleet Server that the Agent refers to.
func (a Agent) ServerRootsMount() Mount {
	name := cmp.Or(a.Spec.FleetServerRef.Name, a.Spec.FleetServerRef.SecretName)
	return Mount{Volume: "fleetserver-certs-0", Path: associationPath("fleetserver", a.ServerKey().Namespace, name), Secret: a.SecretName(ServerRootsSecret)}
}

// ServingMount holds Fleet Server's certificate.
func (a Agent) ServingMount() Mount {
	return Mount{Volume: "fleet-certs", Path: "/usr/share/fleet-server/config/http-certs", Secret: a.SecretName(ServingSecret)}
}

// ClientTrustMount holds Fleet Server's own CA and those of its clients.
func (a Agent) ClientTrustMount() Mount {
	return Mount{Volume: "client-trust-bundle", Path: "/usr/share/fleet-server/config/client-trust", Secret: a.SecretName(ClientTrustSecret)}
}

// ClientMount holds the certificate that the agent presents, and nothing else of its Secret.
func (a Agent) ClientMount() Mount {
	return Mount{
		Volume: "client-cert", Path: "/mnt/elastic-internal/client-cert",
		Secret: cmp.Or(a.Spec.FleetServerRef.ClientCertificateSecretName, a.SecretName(ClientSecret)),
		items:  []corev1.KeyToPath{{Key: corev1.TLSCertKey, Path: corev1.TLSCertKey}, {Key: corev1.TLSPrivateKeyKey, Path: corev1.TLSPrivateKeyKey}},
	}
}

func (m Mount) collidesWith(other corev1.VolumeMount) bool {
	return other.Name == m.Volume || path.Clean(other.MountPath) == m.Path
}

// definesVolume reports whether the user has a volume, or a claim, of this name.
func (a Agent) definesVolume(name string) bool {
	return slices.ContainsFunc(a.userTemplate().Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == name }) ||
		a.Spec.StatefulSet != nil && slices.ContainsFunc(a.Spec.StatefulSet.VolumeClaimTemplates, func(claim corev1.PersistentVolumeClaim) bool { return claim.Name == name })
}

// displaces reports whether the user mounts another volume at the mount's path.
func (a Agent) displaces(m Mount) bool {
	mounts := a.userContainer().VolumeMounts
	return slices.ContainsFunc(mounts, m.collidesWith) && !slices.ContainsFunc(mounts, func(other corev1.VolumeMount) bool { return other.Name == m.Volume })
}

// replaces reports whether the user's template puts something else in the mount's place.
func (a Agent) replaces(m Mount) bool { return a.definesVolume(m.Volume) || a.displaces(m) }

// Receives reports whether pods get the mount's Secret, and not something of the user's in its place.
func (a Agent) Receives(m Mount) bool { return !a.replaces(m) }

func (a Agent) hasStateVolume() bool { return a.Version().AtLeast(7, 15) }

// stateVolume never gives two pods one directory, whose lock only one could take.
func (a Agent) stateVolume() (_ corev1.Volume, subPathExpr string) {
	onHost := func(directory string) corev1.Volume {
		return corev1.Volume{Name: stateMount.Volume, HostPath: &corev1.HostPathVolumeSource{
			Path: path.Join("/var/lib/elastic-agent", a.Namespace, a.Name, directory), Type: new(corev1.HostPathDirectoryOrCreate),
		}}
	}
	switch {
	case a.Spec.DaemonSet != nil:
		return onHost("state"), ""
	case a.Spec.StatefulSet != nil && !a.replaces(stateMount):
		return onHost("pods"), "$(" + podNameVariable + ")"
	}
	// A Deployment's pods have new names each time, so their directories would pile up on the node.
	return corev1.Volume{Name: stateMount.Volume, EmptyDir: &corev1.EmptyDirVolumeSource{}}, ""
}
