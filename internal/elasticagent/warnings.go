package elasticagent

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

// NeedsECK explains a reference to Elasticsearch or Kibana by name.
const NeedsECK = "a reference by name needs ECK, which runs that resource; put its url, ca.crt and credentials in a Secret and set secretName instead"

// Warnings lists the fields of a valid Agent that have no effect or are likely mistakes.
func (a Agent) Warnings() (warnings []string) {
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, text)
		}
	}
	spec, enrolls := &a.Spec, a.Spec.KibanaRef.IsSet()
	warn(a.Version().Major == 7, "version 7 has reached its end of life")
	warn(enrolls && a.PolicyID() == "", "policyID is not set, and Kibana has had no default policy since 8.1")
	warn(!enrolls && a.PolicyID() != "", "policyID has no effect without kibanaRef")
	warn(!enrolls && a.Space() != "", "spaceID has no effect without kibanaRef")
	warn(a.InFleet() && !enrolls && !a.IsServer() && !a.SetsVariable(enrollmentTokenVariable),
		"without kibanaRef, the pod template must set FLEET_ENROLL and "+enrollmentTokenVariable)
	warn(a.InFleet() && !a.IsServer() && !spec.FleetServerRef.IsSet() && !a.SetsServerURL(),
		"without fleetServerRef, the pod template must set "+serverURLVariable)
	warn(spec.KibanaRef.Name != "", "kibanaRef: "+NeedsECK)
	for i, output := range spec.ElasticsearchRefs {
		warn(output.Name != "", fmt.Sprintf("elasticsearchRefs[%d]: %s", i, NeedsECK))
		warn(a.InFleet() && output.OutputName != "", "outputName has no effect in fleet mode")
	}
	warn(spec.ServiceAccountName != "" && a.ServerKey().Namespace == a.Namespace,
		"serviceAccountName only serves to check a fleetServerRef to another namespace; the pods' account goes in the podTemplate")

	issuer, _ := a.Issuer()
	warn(issuer != nil && !a.ServesTLS(), "annotation "+agentv1.IssuerAnnotation+" has no effect without a Fleet Server that has TLS")
	warn(!spec.HTTP.TLS.Enabled() && len(spec.HTTP.TLS.SelfSignedCertificate.SubjectAltNames) > 0, "subjectAltNames have no effect without TLS")
	warn(spec.HTTP.Service.Metadata.Name != "", "http.service.metadata.name has no effect: the Service is "+a.ServiceName())
	warn(a.mayShareState(), "several pods may share the volume "+stateMount.Volume+", and all but one would fail on its lock; use an emptyDir or a statefulSet")
	for _, container := range a.userTemplate().Spec.Containers {
		warn(!isAgentContainer(container) && container.Image == "", fmt.Sprintf("container %q has no image; to adjust the agent's, name it %s", container.Name, ContainerName))
	}
	for _, annotation := range []string{agentv1.ManagedAnnotation, agentv1.PauseAnnotation, agentv1.AllowDowngradeAnnotation} {
		value, set := a.Annotations[annotation]
		_, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
		warn(set && err != nil, "annotation "+annotation+` has no effect: write "true" or "false"`)
	}
	return warnings
}

// sharesStateVolume reports whether the user's own state volume is the same one for two pods.
func (a Agent) sharesStateVolume() bool {
	perPod := slices.ContainsFunc(a.userContainer().VolumeMounts, func(mount corev1.VolumeMount) bool {
		return mount.Name == stateMount.Volume && mount.SubPathExpr != ""
	})
	return !perPod && slices.ContainsFunc(a.userTemplate().Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Name == stateMount.Volume && volume.EmptyDir == nil && volume.Ephemeral == nil
	})
}

func (a Agent) mayShareState() bool {
	overlap := a.surges()
	if deployment := a.Spec.Deployment; deployment != nil {
		overlap = ptr.Deref(deployment.Replicas, 1) > 1 || a.deploymentStrategy().Type != appsv1.RecreateDeploymentStrategyType
	} else if a.Spec.StatefulSet != nil {
		overlap = ptr.Deref(a.Spec.StatefulSet.Replicas, 1) > 1
	}
	return overlap && a.sharesStateVolume()
}
