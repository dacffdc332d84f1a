package controlplane

import (
	"context"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
)

const tokenLifetime = 30 * 24 * time.Hour // `make dev` may be left running

var (
	// With --webhook-url podfitter manages what the chart otherwise ships, and so needs more than the chart grants.
	outsideCluster = []rbacv1.PolicyRule{
		{APIGroups: []string{admissionregistrationv1.GroupName}, Resources: []string{"mutatingwebhookconfigurations"}, Verbs: []string{"create"}},
		{APIGroups: []string{admissionregistrationv1.GroupName}, Resources: []string{"validatingwebhookconfigurations"}, Verbs: []string{"create", "delete"}},
		{APIGroups: []string{corev1.GroupName}, Resources: []string{"namespaces"}, ResourceNames: []string{install.DefaultSystemNamespace}, Verbs: []string{"get"}},
		{APIGroups: []string{"cert-manager.io"}, Resources: []string{"issuers", "certificates"}, Verbs: []string{"get", "create", "patch"}},
	}
	everything = []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
)

// managerToken sets up the ServiceAccount that a manager acts as, and returns its token.
func (c *ControlPlane) managerToken(ctx context.Context, options ManagerOptions) (string, error) {
	if err := c.CreateNamespace(ctx, install.DefaultSystemNamespace); err != nil {
		return "", err
	}
	name, rules := install.Name, outsideCluster
	if options.ClusterAdmin {
		name, rules = "podfitter-admin", everything
	} else if err := c.ApplyRBAC(ctx, options.Values...); err != nil {
		return "", err
	}

	account := &corev1.ServiceAccount{Namespace: install.DefaultSystemNamespace, Name: name}
	if err := c.Client.Create(ctx, account); client.IgnoreAlreadyExists(err) != nil {
		return "", err
	}
	if err := c.grant(ctx, account, rules); err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", err
	}
	return request.Status.Token, nil
}

// grant returns once the API server, which caches RBAC, honours the rules.
func (c *ControlPlane) grant(ctx context.Context, account *corev1.ServiceAccount, rules []rbacv1.PolicyRule) error {
	meta := metav1.ObjectMeta{Name: account.Name + "-outside-cluster"}
	for _, object := range []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
		},
	} {
		if err := c.Client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	rule := rules[0]
	return wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]},
		}}
		err := c.Client.Create(ctx, review)
		return review.Status.Allowed, err
	})
}
