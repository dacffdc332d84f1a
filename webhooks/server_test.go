package webhooks_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/customproxy"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/webhooks"
	"github.com/podfitter/podfitter/webhooks/authproxy"
	hashwebhook "github.com/podfitter/podfitter/webhooks/confighash"
)

const namespace = "shop"

var (
	compiler = cloudsql.Compiler{Image: cloudsql.DefaultImage, UserAgent: "podfitter/test", Kinds: workload.DefaultKinds()}.Kind()
	custom   = customproxy.Compiler{Kinds: workload.DefaultKinds(), FollowsConfig: true}.Kind()
)

// server is the pod handler with both mutators, over tables that the test fills.
type server struct {
	*webhooks.PodHandler
	catalog *sidecar.Catalog
	stamper *confighash.Stamper
	api     *apiServer
}

// apiServer answers the lookups that the tables cannot.
type apiServer struct {
	client.Reader
	get  func(client.Object) error
	gets atomic.Int32
}

func (a *apiServer) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	a.gets.Add(1)
	if a.get == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return a.get(object)
}

func newServer(resources ...*cloudsqlv1.AuthProxyWorkload) *server {
	s := &server{catalog: sidecar.NewCatalog(compiler, custom), stamper: confighash.NewStamper(confighash.NewContents()), api: &apiServer{}}
	s.stamper.SetKey([]byte("a key that only these tests use."))
	s.PodHandler = &webhooks.PodHandler{
		Scope:    install.Scope{SystemNamespace: install.DefaultSystemNamespace},
		Index:    workload.NewIndex(workload.DefaultKinds(), s.api),
		Mutators: []webhooks.Mutator{authproxy.Injector{Catalog: s.catalog}, hashwebhook.Stamper{Stamper: s.stamper}},
		Ready:    func(context.Context) error { return nil },
		Log:      logr.Discard(),
	}
	for _, resource := range resources {
		s.store(resource)
	}
	return s
}

func (s *server) store(resource *cloudsqlv1.AuthProxyWorkload) {
	resource.Generation = max(resource.Generation, 1)
	s.catalog.Set(compiler.Compile(resource))
}

// ownedBy gives the owner a UID, and makes it the object's controller.
func ownedBy(object, owner client.Object, apiVersion, kind string) {
	owner.SetUID(types.UID(kind + "-" + owner.GetName()))
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}})
}

// deploy indexes the Deployment web and its ReplicaSet, and returns a pod of theirs.
func (s *server) deploy(annotations map[string]string) *corev1.Pod {
	deployment, replicaSet := fixture.Service(namespace, "web", 1, 2), fixture.ReplicaSet(namespace, "web-1", 1)
	deployment.Annotations = annotations
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	ownedBy(replicaSet, deployment, "apps/v1", "Deployment")
	ownedBy(pod, replicaSet, "apps/v1", "ReplicaSet")
	s.Index.SetWorkload(workload.Of(deployment))
	s.Index.SetWorkload(workload.Of(replicaSet))
	return pod
}

func (s *server) post(body []byte) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, httptest.NewRequestWithContext(context.Background(), http.MethodPost, install.PodWebhookPath, bytes.NewReader(body)))
	return recorder
}

func (s *server) admitJSON(t *testing.T, pod []byte) fixture.Outcome {
	t.Helper()
	reply := s.post(fixture.Review(namespace, pod))
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	outcome, err := fixture.ApplyReply(pod, reply.Body.Bytes())
	require.NoError(t, err)
	return outcome
}

func (s *server) admit(t *testing.T, pod *corev1.Pod) fixture.Outcome {
	t.Helper()
	return s.admitJSON(t, fixture.PodJSON(pod))
}

// inject requires that the pod is allowed, and that a second pass changes nothing.
func (s *server) inject(t *testing.T, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	outcome := s.admit(t, pod)
	require.True(t, outcome.Allowed, "%v", outcome.Result)
	require.Empty(t, string(s.admitJSON(t, outcome.JSON).Patch), "second pass")
	return outcome.Pod
}

func (s *server) refusal(t *testing.T, pod *corev1.Pod) string {
	t.Helper()
	outcome := s.admit(t, pod)
	require.False(t, outcome.Allowed)
	return outcome.Result.Message
}

// podProxy selects the pod named web.
func podProxy(name string, instances ...cloudsqlv1.Instance) *cloudsqlv1.AuthProxyWorkload {
	resource := fixture.Proxy(namespace, name, "Pod", "web")
	if len(instances) > 0 {
		resource.Spec.Instances = instances
	}
	return resource
}

func webPod() *corev1.Pod { return fixture.Pod(namespace, "web") }

func names(containers []corev1.Container) (all []string) {
	for _, container := range containers {
		all = append(all, container.Name)
	}
	return all
}

func variables(container corev1.Container) map[string]string {
	all := map[string]string{}
	for _, variable := range container.Env {
		all[variable.Name] = variable.Value
	}
	return all
}
