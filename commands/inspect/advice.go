package inspect

import (
	"strings"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/rollout"
	"github.com/podfitter/podfitter/internal/workload"
)

// In these, OBJECT stands for the namespace, kind and name.
var nextSteps = map[string]string{
	string(rollout.Paused):            "kubectl rollout resume OBJECT",
	string(rollout.OnDelete):          "Delete the pods when it suits you; podfitter explain OBJECT lists them",
	string(rollout.Partitioned):       "Lower spec.updateStrategy.rollingUpdate.partition: kubectl edit OBJECT",
	string(rollout.RolloutUndone):     "Fix or revert the change, or run: kubectl rollout restart OBJECT",
	string(rollout.RolloutDisabled):   "kubectl rollout restart OBJECT",
	string(rollout.JobRunning):        "Wait for it to finish, or delete its pods",
	string(rollout.NotRecreated):      "Delete the pod and create it again",
	string(rollout.PodsRefused):       "Change one of the two that conflict; podfitter inject tries a change without applying it",
	string(rollout.ConfigMissing):     "Create or restore the object or key",
	string(rollout.EvictionBlocked):   "Relax the PodDisruptionBudget, or set its unhealthyPodEvictionPolicy to AlwaysAllow",
	string(rollout.RolloutFailed):     "Remove the cause that the API server names; podfitter keeps trying",
	string(rollout.AttemptsExhausted): "Check the webhook with podfitter status, then run: kubectl rollout restart OBJECT",
	string(rollout.WouldRoll):         "Set the chart's rollouts.mode to apply, or run: kubectl rollout restart OBJECT",

	podfitterv1.ReasonInvalid:         "Correct the field: kubectl edit OBJECT",
	podfitterv1.ReasonNamespaceExempt: "Move it and its workload to another namespace",
}

func nextStep(reason string, object *workload.Object) string {
	step, known := nextSteps[reason]
	if !known {
		step = "Fix what the message names; kubectl describe OBJECT has the rest"
	}
	name := strings.ToLower(object.Kind)
	if group := object.GroupKind().Group; strings.Contains(group, ".") {
		name += "." + group
	}
	name += "/" + object.Name
	if object.Namespace != "" {
		name = "-n " + object.Namespace + " " + name
	}
	return strings.ReplaceAll(step, "OBJECT", name)
}
