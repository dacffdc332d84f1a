// Package agent refuses Agents that cannot work, and warns of fields that have no effect.
package agent

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfitter/podfitter/internal/elasticagent"
	"github.com/podfitter/podfitter/internal/install"
)

// Validator reads the raw object, because a typed validator never sees unknown fields.
type Validator struct {
	Scope install.Scope
}

// Handle implements admission.Handler.
func (v Validator) Handle(_ context.Context, request admission.Request) admission.Response {
	agent, err := elasticagent.Decode(request.Object.Raw)
	if err != nil {
		return admission.Denied(err.Error())
	}
	problems := agent.Validate()
	if request.Operation == admissionv1.Update {
		// An Agent that was stored unreadable must be able to change in any way.
		if old, err := elasticagent.Decode(request.OldObject.Raw); err == nil {
			if equality.Semantic.DeepEqual(old.Spec, agent.Spec) {
				return admission.Allowed("")
			}
			problems = append(problems, agent.ValidateChange(old)...)
		}
	}
	if len(problems) > 0 {
		return admission.Denied(problems.ToAggregate().Error())
	}
	warnings := agent.Warnings()
	if !v.Scope.Watches(request.Namespace) {
		warnings = append(warnings, fmt.Sprintf("podfitter does not watch namespace %s, so this Agent has no effect", request.Namespace))
	}
	return admission.Allowed("").WithWarnings(warnings...)
}
