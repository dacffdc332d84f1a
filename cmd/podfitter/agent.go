package main

import (
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	agentreconciler "github.com/podfitter/podfitter/reconcilers/agent"
	rolloutreconciler "github.com/podfitter/podfitter/reconcilers/rollout"
	agentwebhook "github.com/podfitter/podfitter/webhooks/agent"
)

var agentKind = install.Kind{GroupVersionKind: agentv1.GroupVersion.WithKind(agentv1.Kind), Plural: "agents"}

type agentOptions struct {
	policy agentreconciler.Policy
}

func (o *agentOptions) addFlags(flags *pflag.FlagSet) {
	o.policy = agentreconciler.DefaultPolicy()
	p := &o.policy
	flags.DurationVar(&p.Validity, "agent-cert-validity", p.Validity, "life of a Fleet Server's certificate")
	flags.DurationVar(&p.AuthorityValidity, "agent-ca-validity", p.AuthorityValidity, "life of a CA that is generated for an Agent")
	flags.StringVar(&p.AuthorityDir, "agent-ca-dir", "", "directory with a CA (ca.crt and ca.key, or tls.crt and tls.key) that signs for every Fleet Server")
	flags.BoolVar(&p.CheckReferences, "agent-check-references", false, "let an Agent use a Fleet Server of another namespace only if its serviceAccountName may get it")
}

func (o *agentOptions) setUp(mgr manager.Manager, shared rolloutreconciler.Options) error {
	if err := o.policy.Validate(); err != nil {
		return err
	}
	mgr.GetWebhookServer().Register(agentKind.ValidatorPath(), &admission.Webhook{Handler: agentwebhook.Validator{Scope: shared.Scope}})
	return agentreconciler.Setup(mgr, agentreconciler.Options{Policy: o.policy, Scope: shared.Scope, Cluster: shared.Cluster, Stamper: shared.Stamper})
}
