package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/elasticagent"
	"github.com/podfitter/podfitter/internal/podview"
)

// deliver writes the Secrets, then the workload that consumes them, and then removes what is left over.
func (p *pass) deliver(ctx context.Context) error {
	plan, err := p.agent.Plan(p.inputs)
	if err != nil {
		return holdf(agentv1.ReasonBadConfig, "%v", err)
	}
	for _, role := range elasticagent.SecretRoles {
		if data, planned := plan.Secrets[role]; planned {
			if _, err := p.putSecret(ctx, role, data); err != nil {
				return err
			}
		}
	}
	if err := p.awaitOwnWrites(ctx); err != nil {
		return err
	}

	served := p.Scope.Serves(p.agent.Namespace)
	if !served {
		if err := p.stampTemplate(&plan.Template); err != nil {
			return err
		}
	}
	desired := p.agent.Workload(plan.Template)
	if served {
		desired.GetAnnotations()[confighash.OptInAnnotation] = "true"
	}
	if p.workload, err = p.ensure(ctx, desired, p.owned(p.agent, p.agent.WorkloadKind())); err != nil {
		return err
	}
	if err := p.removeOtherWorkloads(ctx); err != nil {
		return err
	}
	return p.removeLeftovers(ctx)
}

// awaitOwnWrites lets the watch catch up. A pod stamped before that would look stale, and be replaced a second time.
func (p *pass) awaitOwnWrites(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, time.Second, true, func(context.Context) (bool, error) {
		for role := range p.written {
			in := secretInput(p.agent.Namespace, p.agent.SecretName(role))
			if !p.Stamper.HoldsSecret(in.namespace, in.Name, p.memory.secrets[in]) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		p.lookAgain(lagRetry)
		return errNoNews
	}
	return nil
}

// stampTemplate serves the namespaces that the webhook and the rollout reconciler keep
// out of. There the same stamp goes into the template, and the workload rolls by itself.
func (p *pass) stampTemplate(template *corev1.PodTemplateSpec) error {
	refs := confighash.RefsOf(&podview.Of(template).Spec)
	for _, ref := range refs {
		p.dependOn(input{p.agent.Namespace, ref.Object})
	}
	if ref, missing := p.Stamper.Missing(p.agent.Namespace, refs); missing {
		return holdf(agentv1.ReasonBadConfig, "new pods could not start: %s, or a key of it that the pod template needs, does not exist", ref.Object)
	}
	stamp, err := p.Stamper.Stamp(p.agent.Namespace, allConfig, refs)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, confighash.StampAnnotation, stamp.String())
	return nil
}

// removeOtherWorkloads ends a switch between kinds once the new workload has taken over.
func (p *pass) removeOtherWorkloads(ctx context.Context) error {
	for _, kind := range workloadKinds {
		old := p.owned(p.agent, kind)
		if old == nil || kind == p.agent.WorkloadKind() {
			continue
		}
		if p.agent.CanOverlap() && !countsOf(p.workload).replaces(countsOf(old)) {
			return holdf(agentv1.ReasonSwitching, "the %s stays until the pods of the new %s are ready", kind.Kind, p.agent.WorkloadKind().Kind)
		}
		if err := p.writer().remove(ctx, old); err != nil {
			return err
		}
	}
	return nil
}

// removeLeftovers keeps the Secrets that this pass has read or written, and those that
// a pod still consumes, since its container may restart.
func (p *pass) removeLeftovers(ctx context.Context) (errs error) {
	if service := p.owned(p.agent, serviceKind); service != nil && !p.agent.IsServer() {
		errs = p.writer().remove(ctx, service)
	}
	pods := p.podsOf(p.agent)
	for _, role := range elasticagent.SecretRoles {
		in := secretInput(p.agent.Namespace, p.agent.SecretName(role))
		if p.memory.inputs.Has(in) || p.Stamper.HoldsSecret(in.namespace, in.Name, nil) ||
			slices.ContainsFunc(pods, func(candidate *pod) bool { return candidate.consumes(in.Object) }) {
			continue
		}
		secret, err := p.secret(ctx, in.namespace, in.Name)
		if secret != nil && role == elasticagent.IssuedSecret {
			err = p.removeCertificate(ctx)
		}
		if secret != nil && err == nil {
			err = p.writer().remove(ctx, secret)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

// pause takes the workload out of the rollout reconciler's hands, before a renewal can roll it.
func (p *pass) pause(ctx context.Context) error {
	for _, kind := range workloadKinds {
		if running := p.owned(p.agent, kind); running != nil && optedIn(running) {
			if err := p.annotate(ctx, running, confighash.OptInAnnotation, "false"); err != nil {
				return err
			}
		}
	}
	p.adviseOfUpkeep(p.renewInPlace(ctx))
	return holdf(agentv1.ReasonPaused, "nothing changes, except that Fleet Server's certificate is renewed, until annotation %s is removed", agentv1.PauseAnnotation)
}

func optedIn(running client.Object) bool {
	return running.GetAnnotations()[confighash.OptInAnnotation] == "true"
}
