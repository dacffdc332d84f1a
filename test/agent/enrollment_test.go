package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/standin/stack"
)

func tokensOf(elastic *stack.Stack) (enrollment, service []string) {
	elastic.With(func(state *stack.State) {
		for _, token := range state.Tokens {
			enrollment = append(enrollment, token.Value)
		}
		for _, token := range state.ServiceTokens {
			service = append(service, token)
		}
	})
	return enrollment, service
}

// The cluster has no Kibana kind at all, so only HTTP can have established the reference.
func TestAFleetEnrollsThroughAnExternalKibana(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack(version)
	tenant := s.neighbour()
	tenant.putSecret("kibana", stack.Reference(elastic.Kibana))
	// A key that was pasted along with the CA must not travel with it.
	reference := stack.Reference(elastic.Elasticsearch)
	root := reference["ca.crt"]
	reference["ca.crt"] += newAuthority(t).files["ca.key"]
	s.putSecret("elasticsearch", reference)

	tenant.apply("nodes", inFleet+enrolled+"daemonSet: {}\nfleetServerRef: {name: fleet, namespace: "+s.NS+"}")
	assert.Equal(t, agentv1.Pending, tenant.held("nodes", agentv1.ReasonReferencePending, "there is no Agent").Status.FleetServerAssociationStatus)
	s.apply("fleet", server+enrolled+shipping+deployment)

	serverEnv, nodeEnv := s.variables(s.pod("fleet")), tenant.variables(tenant.pod("nodes"))
	enrollment, service := tokensOf(elastic)
	assert.Equal(t, agentv1.Established, s.ready("fleet").Status.KibanaAssociationStatus)
	assert.Equal(t, []string{serverEnv["FLEET_ENROLLMENT_TOKEN"]}, enrollment)
	assert.Equal(t, []string{nodeEnv["FLEET_ENROLLMENT_TOKEN"]}, enrollment, "the policy's token is reused")
	assert.Equal(t, []string{serverEnv["FLEET_SERVER_SERVICE_TOKEN"]}, service)
	assert.NotContains(t, serverEnv, "FLEET_SERVER_ELASTICSEARCH_PASSWORD")
	assert.Equal(t, "https://fleet-agent-http."+s.NS+".svc:8220", nodeEnv["FLEET_URL"])
	assert.NotEmpty(t, tenant.ready("nodes").Annotations[agentv1.TokenAnnotation])

	assert.Equal(t, map[string]string{"ca.crt": root}, tenant.secret("nodes-agent-es-ca"))
	assert.Equal(t, map[string]string{"ca.crt": s.secret("fleet-agent-http-certs-public")["ca.crt"]}, tenant.secret("nodes-agent-fleetserver-ca"))
	assert.Equal(t, map[string]string{"FLEET_ENROLLMENT_TOKEN": enrollment[0]}, tenant.secret("nodes-agent-envvars"))
	assert.Equal(t, map[string]string{"elastic-agent.yml": "fleet:\n  enabled: true\n"}, tenant.secret("nodes-agent-config"))

	var running appsv1.Deployment
	require.NoError(t, s.get("fleet-agent", &running))
	visible := fmt.Sprint(running, s.ready("fleet"), s.events(), cluster.Manager.Logs())
	for _, secret := range []string{stack.Password, enrollment[0], service[0]} {
		assert.NotContains(t, visible, secret)
	}
}

func TestANewPolicyInASpaceRollsThePodsOnce(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack(version)
	elastic.With(func(state *stack.State) {
		state.Policies = []stack.Policy{{ID: "first", Space: "team"}, {ID: "second", Space: "team"}}
	})
	s.putSecret("fleet", map[string]string{"url": "https://fleet.example.com\n"})
	const spec = inFleet + deployment + "kibanaRef: {secretName: kibana}\nfleetServerRef: {secretName: fleet}\nspaceID: team\n"
	s.apply("nodes", spec+"policyID: first")
	pod := s.pod("nodes")
	assert.Equal(t, "https://fleet.example.com", s.variables(pod)["FLEET_URL"])
	assert.NotContains(t, s.variables(pod), "FLEET_CA", "the server is publicly trusted")

	s.apply("nodes", spec+"policyID: second")
	pod = s.pod("nodes", pod)
	enrollment, _ := tokensOf(elastic)
	require.Len(t, enrollment, 2)
	assert.Equal(t, enrollment[1], s.variables(pod)["FLEET_ENROLLMENT_TOKEN"])
	assert.Equal(t, elastic.Calls("/api/fleet/"), elastic.Calls("/s/team/api/fleet/"))

	s.apply("nodes", spec+"policyID: missing")
	s.held("nodes", agentv1.ReasonEnrollmentFailed, "HTTP 404")
	time.Sleep(quiet)
	assert.Equal(t, "2", s.revisions("nodes"))
}

func TestTheGateWaitsForEveryReferenceAndOpensByItself(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack("9.4.9")
	elastic.With(func(state *stack.State) { state.Serverless, state.ElasticsearchVersion = true, "8.11.0" })
	s.apply("fleet", server+enrolled+shipping+deployment)
	s.held("fleet", agentv1.ReasonDelayed, "kibanaRef runs 9.4.9", "9.5")
	s.awaitEvent("Warning Delayed")
	assert.True(t, apierrors.IsNotFound(s.get("fleet-agent-http", &corev1.Service{})))
	assert.Empty(t, elastic.Calls("/api/fleet/"))

	elastic.With(func(state *stack.State) { state.KibanaVersion = version })
	s.ready("fleet")

	s.apply("nodes", "version: 9.6.0\nmode: fleet\nfleetServerRef: {name: fleet}\n"+deployment)
	s.held("nodes", agentv1.ReasonDelayed, "fleetServerRef runs 9.5.0")
	s.apply("fleet", "version: 9.6.1\nmode: fleet\nfleetServerEnabled: true\n"+deployment)
	assert.Equal(t, "9.6.0", s.ready("nodes").Status.Version)
	s.waitGone("fleet-agent-service-token", &corev1.Secret{})
}

func TestBrokenReferencesSayWhatToDo(t *testing.T) {
	s := inParallel(t)
	elastic := stack.Start(t, version)
	s.apply("named", standalone+deployment+"elasticsearchRefs: [{name: quickstart}]")
	status := s.held("named", agentv1.ReasonReferenceFailed, "needs ECK", "set secretName").Status
	assert.Equal(t, agentv1.Red, status.Health)
	assert.Equal(t, agentv1.Failed, status.ElasticsearchAssociationsStatus[s.NS+"/quickstart"])

	s.apply("logs", standalone+shipping+deployment)
	s.held("logs", agentv1.ReasonReferencePending, "Secret elasticsearch does not exist")
	for _, broken := range []struct{ key, value, message string }{
		{"password", "", "needs the keys username and password"},
		{"password", "wrong", "HTTP 401"},
		{"ca.crt", "", "put its CA in key ca.crt"},
	} {
		reference := stack.Reference(elastic.Elasticsearch)
		reference[broken.key] = broken.value
		s.putSecret("elasticsearch", reference)
		assert.NotContains(t, fmt.Sprint(s.held("logs", agentv1.ReasonReferenceFailed, broken.message).Status), stack.ErrorText)
	}
	s.putSecret("elasticsearch", stack.Reference(elastic.Elasticsearch))
	s.ready("logs")
	s.awaitEvent("HTTP 401")
	assert.NotContains(t, fmt.Sprint(s.events()), stack.ErrorText)
}

func TestAHangingKibanaDelaysOnlyItsOwnAgents(t *testing.T) {
	s := inParallel(t)
	hanging := s.startStack(version)
	s.apply("running", inFleet+enrolled+deployment)
	pod := s.pod("running")
	hanging.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })

	// There are more of them than the reconciler has workers, and no two can share a call.
	const waiting = 10
	for i := range waiting {
		reference := stack.Reference(hanging.Kibana)
		reference["url"] += fmt.Sprint("/hanging-", i)
		s.putSecret(fmt.Sprint("kibana-", i), reference)
		s.apply(fmt.Sprint("waiting-", i), fmt.Sprintf("%s%spolicyID: policy\nkibanaRef: {secretName: kibana-%d}", inFleet, deployment, i))
	}
	s.apply("running", inFleet+enrolled+deployment+"image: changed")
	s.Eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(hanging.Calls("/hanging-")), waiting) })

	other := s.neighbour()
	other.startStack(version)
	other.apply("nodes", inFleet+enrolled+deployment)
	other.ready("nodes")
	assert.Equal(t, agentv1.Green, s.held("running", agentv1.ReasonEnrolling, "waiting for an answer").Status.Health)
	assert.Equal(t, pod.UID, s.pods("running")[0].UID)
	assert.Equal(t, "1", s.revisions("running"))
}

// loseReplies lets the stack act on the matching requests, and then calls instead of replying.
func loseReplies(elastic *stack.Stack, path string, instead func(http.ResponseWriter)) {
	elastic.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPost || !strings.Contains(r.URL.Path, path) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		instead(w)
	})
}

func TestKibanaMakesTheServiceTokenWhenElasticsearchWillNot(t *testing.T) {
	s := inParallel(t)
	elastic := s.startStack(version)
	elastic.With(func(state *stack.State) { state.NoServiceAccountPrivilege = true })
	loseReplies(elastic, "service_tokens", func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) })
	s.apply("fleet", server+enrolled+shipping+deployment)
	s.held("fleet", agentv1.ReasonEnrollmentFailed, "2 requests to Kibana were cut short")
	_, lost := tokensOf(elastic)
	assert.Len(t, lost, 2)

	elastic.Intercept(nil)
	s.delete("fleet-agent-service-token", &corev1.Secret{})
	pod := s.pod("fleet")
	_, service := tokensOf(elastic)
	assert.Len(t, service, 3)
	assert.Contains(t, service, s.variables(pod)["FLEET_SERVER_SERVICE_TOKEN"])

	reference := stack.Reference(elastic.Elasticsearch)
	s.putSecret("elasticsearch", map[string]string{"url": reference["url"], "ca.crt": reference["ca.crt"], "service-token": lost[0]})
	assert.Equal(t, lost[0], s.variables(s.pod("fleet", pod))["FLEET_SERVER_SERVICE_TOKEN"], "a given token is used as it is")
}
