package cloudsql

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
)

func warningsFor(resource *cloudsqlv1.AuthProxyWorkload) (warnings []string) {
	if settings := settingsOf(resource); settings.Container != nil {
		ignored := instancesPath.String()
		settings.Container, settings.RolloutStrategy = nil, ""
		if settings.RefreshStrategy == cloudsqlv1.RefreshBackground {
			settings.RefreshStrategy = ""
		}
		if !equality.Semantic.DeepEqual(settings, cloudsqlv1.AuthProxyContainer{}) {
			ignored += " and the settings beside it"
		}
		return append(warnings, fmt.Sprintf("%s is injected as given, so %s have no effect", settingsPath.Child("container"), ignored))
	}
	for i := range resource.Spec.Instances {
		for _, variable := range variablesOf(&resource.Spec.Instances[i], instancesPath.Index(i)) {
			if variable.value == "" {
				warnings = append(warnings, variable.at.String()+" has no effect: hostEnvName is for ports, unixSocketPathEnvName for sockets")
			}
		}
	}
	return warnings
}
