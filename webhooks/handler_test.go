package webhooks_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/webhooks"
)

var optedIn = map[string]string{confighash.OptInAnnotation: "true"}

func TestMatching(t *testing.T) {
	everything := fixture.Proxy(namespace, "db", "Deployment", "")
	everything.Spec.WorkloadSelector.Selector = &metav1.LabelSelector{}
	byExpression := everything.DeepCopy()
	byExpression.Spec.WorkloadSelector.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "app", Operator: "In", Values: []string{"api", "web"}}}

	for _, matches := range []struct{ kind, name string }{
		{"Deployment", "web"}, {"Deployment.apps", "web"}, {"Deployment.v1.apps", "web"}, {" deployment ", "web"}, {"ReplicaSet", "web-1"},
	} {
		s := newServer(fixture.Proxy(namespace, "db", matches.kind, matches.name))
		assert.Len(t, s.inject(t, s.deploy(nil)).Spec.InitContainers, 1, matches)
	}
	for _, misses := range []struct{ namespace, kind, name string }{
		{namespace, "Deployment", "api"}, {namespace, "StatefulSet", "web"}, {namespace, "Deployment.example.com", "web"}, {"other", "Deployment", "web"},
	} {
		s := newServer(fixture.Proxy(misses.namespace, "db", misses.kind, misses.name))
		assert.Empty(t, s.admit(t, s.deploy(nil)).Patch, misses)
	}
	for _, s := range []*server{
		newServer(everything), newServer(byExpression),
		newServer(fixture.ProxyByLabel(namespace, "db", "Deployment", "web")), newServer(fixture.ProxyByLabel(namespace, "db", "Pod", "web")),
	} {
		assert.Len(t, s.inject(t, s.deploy(nil)).Spec.InitContainers, 1)
		assert.Zero(t, s.api.gets.Load())
	}

	s := newServer(fixture.ProxyByLabel(namespace, "db", "ReplicaSet", "web"))
	assert.Empty(t, s.admit(t, s.deploy(nil)).Patch, "a selector tests the owner's labels, not the pod's")
}

func TestOwnerOfAnUnlistedKindMatchesByReferenceAlone(t *testing.T) {
	s, pod := newServer(fixture.Proxy(namespace, "db", "CloneSet", "web")), webPod()
	ownedBy(pod, fixture.Pod(namespace, "web"), "apps.kruise.io/v1alpha1", "CloneSet")
	assert.Len(t, s.inject(t, pod).Spec.InitContainers, 1)
	assert.Zero(t, s.api.gets.Load())
}

func TestUncachedOwnerIsReadOnceForAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(fixture.Proxy(namespace, "db", "Deployment", "web"))
		pod, deployment, fresh := s.deploy(nil), fixture.Deployment(namespace, "web", 1), fixture.ReplicaSet(namespace, "web-2", 1)
		ownedBy(fresh, deployment, "apps/v1", "Deployment")
		ownedBy(pod, fresh, "apps/v1", "ReplicaSet")
		answer := make(chan struct{})
		s.api.get = func(object client.Object) error {
			<-answer
			fresh.DeepCopyInto(object.(*appsv1.ReplicaSet))
			return nil
		}
		var admissions sync.WaitGroup
		for range 10 {
			admissions.Go(func() { assert.Len(t, s.admit(t, pod).Pod.Spec.InitContainers, 1) })
		}
		synctest.Wait()
		close(answer)
		admissions.Wait()
		assert.EqualValues(t, 1, s.api.gets.Load())
	})
}

func TestPodWaitsForAResourceThatWasJustValidated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		s.catalog.Expect(compiler.Compile(podProxy("db")))
		var admission sync.WaitGroup
		admission.Go(func() { assert.Len(t, s.admit(t, webPod()).Pod.Spec.InitContainers, 1) })
		synctest.Wait()
		s.store(podProxy("db"))
		admission.Wait()

		s.catalog.Expect(compiler.Compile(podProxy("never-stored")))
		assert.True(t, s.admit(t, webPod()).Allowed)
	})
}

func TestOwnerWithAnotherUIDEndsTheChain(t *testing.T) {
	s := newServer(fixture.Proxy(namespace, "db", "Deployment", "web"))
	pod := s.deploy(nil)
	pod.OwnerReferences[0].UID = "of-a-deleted-replicaset"
	assert.Empty(t, s.admit(t, pod).Patch)
	assert.EqualValues(t, 1, s.api.gets.Load())
}

func TestOwnerCycleEndsAndTooManyOwnersAreRefused(t *testing.T) {
	s := newServer(podProxy("db"))
	pod, first, second := webPod(), fixture.ReplicaSet(namespace, "a", 1), fixture.ReplicaSet(namespace, "b", 1)
	ownedBy(pod, first, "apps/v1", "ReplicaSet")
	ownedBy(first, second, "apps/v1", "ReplicaSet")
	ownedBy(second, first, "apps/v1", "ReplicaSet")
	s.Index.SetWorkload(workload.Of(first))
	s.Index.SetWorkload(workload.Of(second))
	assert.Len(t, s.inject(t, pod).Spec.InitContainers, 1)

	for i := range workload.MaxOwners {
		pod.OwnerReferences = append(pod.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: fmt.Sprint(i)})
	}
	assert.Contains(t, s.refusal(t, pod), "more than 64")
}

func TestLookupFailureDeniesOnlyWhereAProxyMayBeNeeded(t *testing.T) {
	s := newServer()
	s.api.get = func(client.Object) error { return errors.New("etcd is down") }
	pod := webPod()
	ownedBy(pod, fixture.ReplicaSet(namespace, "fresh", 1), "apps/v1", "ReplicaSet")

	outcome := s.admit(t, pod)
	assert.True(t, outcome.Allowed)
	require.Len(t, outcome.Warnings, 1)
	assert.Contains(t, outcome.Warnings[0], "etcd is down")

	s.store(fixture.Proxy(namespace, "db", "Deployment", "web"))
	assert.Contains(t, s.refusal(t, pod), "reading the pod's owner ReplicaSet fresh: etcd is down")
}

func TestStampCoversInjectedContainersAndNotOverwrittenVariables(t *testing.T) {
	custom := fixture.Proxy(namespace, "custom", "Deployment", "web")
	custom.Spec.AuthProxyContainer.Container = &corev1.Container{Image: "own", Env: []corev1.EnvVar{fixture.FromSecret("TOKEN", "of-the-proxy", "key")}}
	s := newServer(custom, fixture.Proxy(namespace, "db", "Deployment", "web"))
	for _, name := range []string{"of-the-proxy", "overwritten"} {
		s.stamper.Set(namespace, confighash.Object{Kind: confighash.Secret, Name: name}, confighash.Summarise(fixture.Secret(namespace, name, "value")))
	}
	pod := s.deploy(optedIn)
	pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, fixture.FromSecret("DB_HOST", "overwritten", "key"))

	stamp := s.inject(t, pod).Annotations[confighash.StampAnnotation]
	assert.Contains(t, stamp, "secret/of-the-proxy=")
	assert.NotContains(t, stamp, "overwritten")
	assert.NotContains(t, s.inject(t, s.deploy(nil)).Annotations, confighash.StampAnnotation)
}

func TestStampNeverMakesAPodInvalid(t *testing.T) {
	s := newServer()
	pod := s.deploy(optedIn)
	pod.Annotations = map[string]string{"big": strings.Repeat("x", 256<<10-len("big"))}
	outcome := s.admit(t, pod)
	assert.True(t, outcome.Allowed)
	assert.Empty(t, outcome.Patch)
	assert.Len(t, outcome.Warnings, 1)
}

func TestOnlyCreationsInServedNamespacesAreChanged(t *testing.T) {
	s := newServer(podProxy("db"), fixture.Proxy("kube-system", "db", "Pod", "web"))
	pod, mirror := fixture.PodJSON(webPod()), webPod()
	mirror.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
	for name, review := range map[string][]byte{
		"update":      bytes.Replace(fixture.Review(namespace, pod), []byte(`"CREATE"`), []byte(`"UPDATE"`), 1),
		"subresource": bytes.Replace(fixture.Review(namespace, pod), []byte(`"operation"`), []byte(`"subResource":"ephemeralcontainers","operation"`), 1),
		"kube-system": fixture.Review("kube-system", pod),
		"mirror pod":  fixture.Review(namespace, fixture.PodJSON(mirror)),
	} {
		outcome, err := fixture.ApplyReply(pod, s.post(review).Body.Bytes())
		require.NoError(t, err, name)
		assert.True(t, outcome.Allowed, name)
		assert.Empty(t, outcome.Patch, name)
	}
}

type panicking struct{}

func (panicking) Mutate(context.Context, *webhooks.Admission) error { panic("a bug") }

func TestWhatCannotBeJudgedIsLeftToTheFailurePolicy(t *testing.T) {
	s := newServer()
	for body, want := range map[string]int{
		``:               http.StatusBadRequest,
		`{"request":{}}`: http.StatusBadRequest,
		`{"request":{"object":{"spec":{"terminationGracePeriodSeconds":"hunter2"}}}}`: http.StatusBadRequest,
		`{"x":` + strings.Repeat("[", 1<<20):                                          http.StatusBadRequest,
		strings.Repeat(" ", webhooks.MaxReviewBytes+1):                                http.StatusRequestEntityTooLarge,
	} {
		reply := s.post([]byte(body))
		assert.Equal(t, want, reply.Code)
		assert.NotContains(t, reply.Body.String(), "hunter2")
		assert.Less(t, reply.Body.Len(), 500)
	}

	review := fixture.Review(namespace, fixture.PodJSON(webPod()))
	s.Mutators = []webhooks.Mutator{panicking{}}
	assert.Equal(t, http.StatusInternalServerError, s.post(review).Code)
	s.Ready = func(context.Context) error { return context.DeadlineExceeded }
	assert.Equal(t, http.StatusServiceUnavailable, s.post(review).Code)
}

func FuzzHandler(f *testing.F) {
	s := newServer(podProxy("db", onSocket("/csql/db"), onPort(5432)), fixture.Proxy(namespace, "web", "Deployment", "web"))
	f.Add(fixture.PodJSON(webPod()))
	f.Add(fixture.PodJSON(s.deploy(optedIn)))
	f.Fuzz(func(t *testing.T, pod []byte) {
		const review = `{"request":{"namespace":"shop","operation":"CREATE","resource":{"resource":"pods"},"object":%s}}`
		assert.NotEqual(t, http.StatusInternalServerError, s.post(fmt.Appendf(nil, review, pod)).Code)
	})
}

func BenchmarkHandler(b *testing.B) {
	for name, annotations := range map[string]map[string]string{"injected": nil, "stamped": optedIn} {
		s := newServer(fixture.Proxy(namespace, "db", "Deployment", "web"))
		s.stamper.Set(namespace, confighash.Object{Kind: confighash.Secret, Name: fixture.ServiceSecret}, confighash.Summarise(fixture.Secret(namespace, "", "x")))
		s.stamper.Set(namespace, confighash.Object{Name: fixture.ServiceConfigMap}, confighash.Summarise(fixture.ConfigMap(namespace, "", "x")))
		review := fixture.Review(namespace, fixture.PodJSON(s.deploy(annotations)))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.post(review)
			}
		})
	}
}
