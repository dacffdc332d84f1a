package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/podfitter/podfitter/certs"
	"github.com/podfitter/podfitter/commands/output"
	"github.com/podfitter/podfitter/internal/install"
)

// Check is on one part of the installation.
type Check struct {
	Name string `json:"name"`
	Judgement
	// Expires is set for the certificate.
	Expires time.Time `json:"expires,omitzero"`
}

// leaseSlack allows for a failover, and for this machine's clock.
const leaseSlack = time.Minute

const reinstall = "Install the chart or install.yaml, or apply it again"

func healthy(format string, args ...any) Judgement {
	return Judgement{State: Healthy, Message: fmt.Sprintf(format, args...)}
}

func failing(message, next string) Judgement {
	return Judgement{State: Failing, Message: message, Next: next}
}

func unreadable(what string) Judgement {
	return Judgement{State: Unknown, Message: "you may not read " + what}
}

func (s *snapshot) readLogs(deployment string) string {
	return "kubectl logs -n " + s.Scope.SystemNamespace + " deployment/" + deployment
}

func (s *snapshot) checks(ctx context.Context) (checks []Check, err error) {
	for _, d := range s.deployments {
		checks = append(checks, Check{Name: "Deployment " + d.Name, Judgement: s.judgeDeployment(d.Deployment)})
	}
	if s.viaService() && s.manager == absent {
		checks = append(checks, Check{Name: "Deployment " + install.Name, Judgement: failing("it is gone, so nothing answers the webhook", reinstall)})
	}
	if s.Features.PolicyEndpoints {
		enforcers, err := s.checkEnforcers(ctx)
		if checks = append(checks, enforcers...); err != nil {
			return nil, err
		}
	}
	leaders, err := s.checkLeaders(ctx)
	if checks = append(checks, leaders...); err != nil {
		return nil, err
	}
	if !s.Features.Admits() {
		return checks, nil
	}

	checks = append(checks, Check{Name: "Webhook", Judgement: s.judgeRegistration()})
	if s.webhooks == absent {
		return checks, nil
	}
	var secret corev1.Secret
	state, err := s.get(ctx, s.Scope.SystemNamespace, install.ServingSecret, &secret)
	return append(checks, s.checkCertificate(state, certs.Decode(secret.Data))), err
}

func (s *snapshot) judgeDeployment(d *appsv1.Deployment) Judgement {
	ready, wanted := d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1)
	verdict := healthy("%d of %d replicas ready", ready, wanted)
	stuck := slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
	})
	switch {
	case ready == 0:
		return failing(verdict.Message, s.readLogs(d.Name))
	case stuck:
		return failing(verdict.Message+", but its rollout is stuck", "kubectl describe -n "+d.Namespace+" deployment/"+d.Name)
	case ready < wanted || d.Status.UpdatedReplicas < d.Status.Replicas:
		verdict.State = Stale
	}
	return verdict
}

func (s *snapshot) checkLeaders(ctx context.Context) (checks []Check, err error) {
	for _, role := range []struct{ title, name string }{{"Leader", install.Name}, {"Work leader", install.ApplierName}} {
		i := slices.IndexFunc(s.deployments, func(d deployment) bool { return d.Name == role.name && d.elects })
		// A Lease outlives the feature that it was for.
		if i < 0 && (s.settingsKnown || role.name != install.Name) {
			continue
		}
		var lease coordinationv1.Lease
		switch state, err := s.get(ctx, s.Scope.SystemNamespace, role.name, &lease); {
		case err != nil:
			return nil, err
		case lease.Spec.RenewTime != nil:
			checks = append(checks, Check{Name: role.title, Judgement: s.judgeLeader(role.name, ptr.Deref(lease.Spec.HolderIdentity, ""), lease.Spec.RenewTime.Time)})
		case state != hidden && i >= 0:
			checks = append(checks, Check{Name: role.title, Judgement: s.judgeLeader(role.name, "", s.deployments[i].CreationTimestamp.Time)})
		}
	}
	return checks, nil
}

func (s *snapshot) judgeLeader(deployment, identity string, since time.Time) Judgement {
	holder, _, _ := strings.Cut(identity, "_")
	switch silent := time.Since(since); {
	case silent > leaseSlack:
		return failing("none for "+duration.HumanDuration(silent)+", so nothing is reconciled", s.readLogs(deployment))
	case holder == "":
		return Judgement{State: Stale, Message: "none at the moment"}
	}
	return healthy("%s", holder)
}

func (s *snapshot) judgeRegistration() Judgement {
	switch {
	case s.webhooks == hidden:
		return unreadable("MutatingWebhookConfiguration " + install.Name)
	case s.webhooks == absent:
		return failing("there is no MutatingWebhookConfiguration "+install.Name+", so no pod is changed", reinstall)
	case metav1.HasAnnotation(s.mutating.ObjectMeta, install.UninstallingAnnotation):
		return failing("an uninstall was interrupted", "podfitter uninstall")
	case s.registered.Target == nil:
		return failing("its entry for pods is gone", reinstall)
	case s.viaService() && s.service == absent:
		return failing("its Service is gone, so the API server cannot call it", reinstall)
	case len(s.registered.Roots) == 0:
		return failing("it has no caBundle, so the API server cannot call it", s.readLogs(install.Name))
	}
	proxied := slices.DeleteFunc(s.rollouts.Catalog.Namespaces(), func(namespace string) bool { return !s.Scope.Serves(namespace) })
	if s.validators == absent && (len(proxied) > 0 || s.settingsKnown && (s.Features.AuthProxy || s.Features.Agent)) {
		return failing("there is no ValidatingWebhookConfiguration "+install.Name+", so resources are not checked", reinstall)
	}
	if open := slices.DeleteFunc(proxied, s.Closed); len(open) > 0 {
		return failing("pods could start without their proxy in namespace "+open[0], "Find what rewrites the configuration, or see: "+s.readLogs(install.Name))
	}
	return healthy("registered; fails closed in %s", output.Count(s.registered.Closed.Len(), "namespace"))
}

func (s *snapshot) checkCertificate(state presence, stored certs.State) Check {
	check := Check{Name: "Certificate"}
	next := "With cert-manager: kubectl describe -n " + s.Scope.SystemNamespace + " certificate/podfitter. Otherwise: " + s.readLogs(install.Name)
	if state == hidden {
		check.Judgement = unreadable("Secret " + install.ServingSecret)
		return check
	}
	if stored.Serving == nil {
		check.Judgement = failing("Secret "+s.Scope.SystemNamespace+"/"+install.ServingSecret+" holds none", next)
		return check
	}
	leaf, now := stored.Serving.Certificate(), time.Now()
	check.Expires = leaf.NotAfter
	left, life := leaf.NotAfter.Sub(now), leaf.NotAfter.Sub(leaf.NotBefore)
	expires := fmt.Sprintf("expires in %s, on %s", duration.ShortHumanDuration(left), leaf.NotAfter.Format(time.DateOnly))
	switch {
	case left <= 0:
		check.Judgement = failing("expired on "+leaf.NotAfter.Format(time.DateOnly), next)
	case s.webhooks == present && !s.registered.Roots.Trusts(stored.Serving, now):
		check.Judgement = failing("the webhook's caBundle does not trust it", next)
	case left < life/6: // It is renewed when a third remains.
		check.Judgement = failing(expires+", and is overdue for renewal", next)
	default:
		check.Judgement = healthy("%s", expires)
	}
	return check
}
