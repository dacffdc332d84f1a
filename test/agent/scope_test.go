package agent

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/certs"
)

// grantUse lets an account of the tenant's refer to this namespace's Fleet Servers.
func (s *scene) grantUse(tenant *scene, account string) {
	s.Create(&rbacv1.Role{ObjectMeta: s.Named("fleet"), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{agentv1.GroupVersion.Group}, Resources: []string{"agents"}, Verbs: []string{"get"}},
	}})
	s.Create(&rbacv1.RoleBinding{
		ObjectMeta: s.Named("fleet"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "fleet"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: tenant.NS, Name: account}},
	})
}

func TestListedNamespacesAndCheckedReferencesUnderTheChartsRBAC(t *testing.T) {
	s := alone(t)
	tenant, outside := s.neighbour(), s.neighbour()
	listed := s.NS + "," + tenant.NS
	s.restartWith("--namespaces="+listed, "--agent-check-references")
	t.Cleanup(func() { require.NoError(t, cluster.ApplyRBAC(context.Background(), agentOnly)) })
	require.NoError(t, cluster.Manager.Stop())
	require.NoError(t, cluster.ApplyRBAC(t.Context(), agentOnly, "namespaces={"+listed+"}"))
	for _, name := range []string{"podfitter-agents", "podfitter-workloads"} {
		require.NoError(t, cluster.Client.Delete(t.Context(), &rbacv1.ClusterRoleBinding{Name: name}))
	}
	began := time.Now()
	require.NoError(t, cluster.Manager.Start(t.Context()))

	s.startStack(version)
	s.apply("fleet", server+enrolled+shipping+deployment)
	outside.apply("fleet", server+deployment)
	agentOf := func(owner *scene) string {
		return inFleet + deployment + "fleetServerRef: {name: fleet, namespace: " + owner.NS + "}\n"
	}
	tenant.apply("astray", agentOf(outside))
	tenant.held("astray", agentv1.ReasonReferencePending, "namespaces that podfitter watches")

	s.ready("fleet")
	s.grantUse(tenant, "invited")
	tenant.apply("uninvited", agentOf(s))
	tenant.apply("nodes", agentOf(s)+"serviceAccountName: invited")
	tenant.held("uninvited", agentv1.ReasonReferenceFailed, "ServiceAccount default may not get")
	for account, reason := range map[string]string{"default": agentv1.ReasonReferenceFailed, "invited": agentv1.ReasonReferencePending} {
		tenant.apply("guess-"+account, inFleet+deployment+"fleetServerRef: {name: absent, namespace: "+s.NS+"}\nserviceAccountName: "+account)
		tenant.held("guess-"+account, reason)
	}
	pod, old := tenant.pod("nodes"), s.roots("fleet-agent-http-certs-public")
	assert.True(t, old.Equal(tenant.roots("nodes-agent-fleetserver-ca")))

	// A rotation lists and rolls pods in both namespaces.
	s.delete("fleet-agent-http-ca-internal", &corev1.Secret{})
	tenant.pod("nodes", pod)
	s.awaitSigner(certs.Bundle{s.keyPair("fleet-agent-http-ca-internal").Certificate()})

	assert.Empty(t, tenant.secret("uninvited-agent-fleetserver-ca"))
	calls, err := cluster.APICalls(began)
	require.NoError(t, err)
	assert.Empty(t, calls.Forbidden())
	assert.Empty(t, calls.In(outside.NS))
}

func TestAnAgentCanGoThroughAnotherService(t *testing.T) {
	s := inParallel(t)
	s.apply("fleet", server+deployment)
	s.ready("fleet")
	s.apply("nodes", inFleet+deployment+"fleetServerRef: {name: fleet, serviceName: front}")
	s.held("nodes", agentv1.ReasonReferencePending, "Service "+s.NS+"/front does not exist")

	s.Create(&corev1.Service{ObjectMeta: s.Named("front"), Spec: corev1.ServiceSpec{
		Ports: []corev1.ServicePort{{Name: "metrics", Port: 9090}, {Name: "https", Port: 443}},
	}})
	host := "front." + s.NS + ".svc"
	assert.Equal(t, "https://"+host+":443", s.variables(s.pod("nodes"))["FLEET_URL"])
	s.await("nodes", agentv1.ConditionAdvisory, agentv1.ReasonCheckSpec, "certificate is not for "+host)

	s.apply("fleet", server+deployment+"http: {tls: {selfSignedCertificate: {subjectAltNames: [{dns: "+host+"}]}}}")
	s.Eventually(func(c *assert.CollectT) {
		var agent agentv1.Agent
		require.NoError(c, s.get("nodes", &agent))
		assert.NotContains(c, fmt.Sprint(agent.Status.Conditions), "certificate is not for")
	})
	assert.True(t, s.serving().Covers([]string{host}))
	assert.Equal(t, "1", s.revisions("nodes"), "the CA is the same")
}
