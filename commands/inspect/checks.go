package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
		ready, wanted := d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1)
		verdict := healthy("%d of %d replicas ready", ready, wanted)
		if ready == 0 {
			verdict = failing(verdict.Message, s.readLogs(d.Name))
		} else if ready < wanted {
			verdict.State = Stale
		}
		checks = append(checks, Check{Name: "Deployment " + d.Name, Judgement: verdict})
	}
	if s.Features.PolicyEndpoints {
		enforcers, err := s.checkEnforcers(ctx)
		if checks = append(checks, enforcers...); err != nil {
			return nil, err
		}
	}
	var lease coordinationv1.Lease
	if state, err := s.get(ctx, s.Scope.SystemNamespace, install.Name, &lease); err != nil {
		return nil, err
	} else if state == present && lease.Spec.RenewTime != nil {
		checks = append(checks, Check{Name: "Leader", Judgement: s.judgeLease(&lease.Spec)})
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

func (s *snapshot) judgeLease(lease *coordinationv1.LeaseSpec) Judgement {
	holder, _, _ := strings.Cut(ptr.Deref(lease.HolderIdentity, ""), "_")
	switch silent := time.Since(lease.RenewTime.Time); {
	case silent > leaseSlack:
		return failing("none for "+duration.HumanDuration(silent)+", so nothing is reconciled", s.readLogs(install.Name))
	case holder == "":
		return Judgement{State: Stale, Message: "the last one has stepped down"}
	}
	return healthy("%s", holder)
}

func (s *snapshot) judgeRegistration() Judgement {
	const reinstall = "Install the chart or install.yaml, or apply it again"
	switch {
	case s.webhooks == hidden:
		return unreadable("MutatingWebhookConfiguration " + install.Name)
	case s.webhooks == absent:
		return failing("there is no MutatingWebhookConfiguration "+install.Name+", so no pod is changed", reinstall)
	case metav1.HasAnnotation(s.mutating.ObjectMeta, install.UninstallingAnnotation):
		return failing("an uninstall was interrupted", "podfitter uninstall")
	case s.registered.Target == nil:
		return failing("its entry for pods is gone", reinstall)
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
