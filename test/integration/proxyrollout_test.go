package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/cloudsql"
	"github.com/podfitter/podfitter/test/fixture"
)

const newImage = `{"spec":{"authProxyContainer":{"image":"example.com/proxy:new"}}}`

func hasNewImage(pod corev1.Pod) bool {
	return injected(pod) && pod.Spec.InitContainers[0].Image == "example.com/proxy:new"
}

func TestRolloutsOnCreateChangeAndDelete(t *testing.T) {
	s := inSharedCluster(t)
	deployment := fixture.Deployment(s.namespace, "web", 2)
	s.create(deployment)
	pods := s.waitPods("web", 2, running)

	proxy := fixture.Proxy(s.namespace, "db", "Deployment", "web")
	s.create(proxy)
	pods = s.waitReplaced(pods, injected)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	assert.Equal(t, []string{cloudsqlv1.Finalizer}, proxy.Finalizers)
	assert.Equal(t, "Rolling out: the proxy of AuthProxyWorkload db is missing", s.waitEvent("web", "RolloutStarted"))
	require.NoError(t, s.refresh(deployment))
	assert.Equal(t, "1,"+cloudsql.DefaultImage, deployment.Spec.Template.Annotations["cloudsql.cloud.google.com/db"])

	s.patch(proxy, newImage)
	pods = s.waitReplaced(pods, hasNewImage)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	s.staysPut(pods)
	since := time.Now()
	s.staysPut(pods)
	assert.Empty(t, s.calls(since), "at steady state")

	s.delete(proxy)
	s.waitGone(proxy)
	s.staysPut(s.waitReplaced(pods, notInjected))
	assert.Equal(t, 3, s.rollouts("web"))
}

func TestStatusFollowsWorkloads(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.ProxyByLabel(s.namespace, "db", "Deployment", "web")
	s.create(proxy)
	s.waitStatus(proxy, noWorkloads)

	web, other := fixture.Deployment(s.namespace, "web", 0), fixture.Deployment(s.namespace, "other", 1)
	s.create(web, other)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	pods := s.waitPods("other", 1, running, notInjected)

	s.patch(other, `{"metadata":{"labels":{"app":"web"}}}`)
	s.delete(web)
	s.waitReplaced(pods, injected)
	s.waitStatus(proxy, finished, "Deployment/other UpToDate")
}

func TestHealthyPodsThatPodfitterMustLeaveAreReported(t *testing.T) {
	s := inSharedCluster(t)
	onDelete, paused := fixture.StatefulSet(s.namespace, "ondelete", 1), fixture.Deployment(s.namespace, "paused", 1)
	onDelete.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.create(onDelete, paused, fixture.Deployment(s.namespace, "none", 1), fixture.Job(s.namespace, "job"), fixture.Pod(s.namespace, "bare"))

	var all [][]corev1.Pod
	var proxies []*cloudsqlv1.AuthProxyWorkload
	for _, c := range []struct{ kind, name, reason string }{
		{"StatefulSet", "ondelete", "OnDelete"}, {"Deployment", "none", "RolloutDisabled"}, {"Job", "job", "JobRunning"},
		{"Pod", "bare", "NotRecreated"}, {"Deployment", "paused", "Paused"},
	} {
		pods, proxy := s.waitPods(c.name, 1, running), fixture.Proxy(s.namespace, c.name, c.kind, c.name)
		switch c.name {
		case "none":
			proxy.Spec.AuthProxyContainer.RolloutStrategy = podfitterv1.RolloutNone
		case "paused":
			s.patch(paused, `{"spec":{"paused":true}}`)
		}
		s.create(proxy)
		assert.Contains(t, s.waitStatus(proxy, needsUpdate, c.kind+"/"+c.name+" "+c.reason), "Pod "+pods[0].Name+" lacks the proxy")
		s.waitEvent(c.name, c.reason)
		all, proxies = append(all, pods), append(proxies, proxy)
	}
	s.staysPut(all...)
	assert.Empty(t, s.pods("bare")[0].Annotations, "a pod without a proxy is not marked as having one")

	s.patch(paused, `{"spec":{"paused":false}}`)
	resumed := s.waitReplaced(all[4], injected)
	s.patch(paused, `{"spec":{"paused":true}}`)
	for _, proxy := range proxies {
		s.delete(proxy)
		s.waitGone(proxy)
	}
	s.staysPut(append(all[:4], resumed)...)
	s.patch(paused, `{"spec":{"paused":false}}`)
	s.waitReplaced(resumed, notInjected)
}

func crashLooping(status *corev1.PodStatus) {
	failing := &status.ContainerStatuses[0]
	if len(status.InitContainerStatuses) > 0 {
		failing = &status.InitContainerStatuses[0]
	}
	failing.Ready, failing.State = false, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	for i := range status.Conditions {
		if status.Conditions[i].Type == corev1.PodReady {
			status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
}

func TestFailingPodsThatMissedInjectionAreEvicted(t *testing.T) {
	s := inSharedCluster(t)
	none, stateful, job := fixture.Deployment(s.namespace, "none", 2), fixture.StatefulSet(s.namespace, "stateful", 1), fixture.Job(s.namespace, "job")
	none.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "example.com/app:1"}}
	manualStatus(&none.Spec.Template)
	manualStatus(&stateful.Spec.Template)
	manualStatus(&job.Spec.Template)
	bare := fixture.Pod(s.namespace, "bare")
	bare.Annotations = job.Spec.Template.Annotations
	s.create(none, stateful, job, bare)

	pair := s.waitPods("none", 2)
	s.setStatus(pair[0], healthy)
	failing := []corev1.Pod{pair[1], s.waitPods("stateful", 1)[0], s.waitPods("job", 1)[0]}
	for _, pod := range append(failing, *bare) {
		s.setStatus(pod, crashLooping)
	}
	noRollouts := fixture.Proxy(s.namespace, "none", "Deployment", "none")
	noRollouts.Spec.AuthProxyContainer.RolloutStrategy = podfitterv1.RolloutNone
	s.create(noRollouts, fixture.Proxy(s.namespace, "stateful", "StatefulSet", "stateful"),
		fixture.Proxy(s.namespace, "job", "Job", "job"), fixture.Proxy(s.namespace, "bare", "Pod", "bare"))

	s.waitPods("stateful", 1, injected)
	s.waitPods("job", 1, injected)
	left := s.waitPods("none", 2, func(pod corev1.Pod) bool { return pod.UID == pair[0].UID || injected(pod) })
	assert.Contains(t, uids(left), pair[0].UID)
	assert.Contains(t, s.waitEvent("none", "Evicted"), pair[1].Name)
	s.staysPut(left, []corev1.Pod{*bare})
	assert.Zero(t, s.rollouts("none"))
}

func TestEvictionKeepsToDisruptionBudgets(t *testing.T) {
	s := inSharedCluster(t)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: fixture.Selector("web"), MinAvailable: new(intstr.FromInt32(2))},
	}
	s.create(fixture.ReplicaSet(s.namespace, "web", 2), budget)
	pods := s.waitPods("web", 2, running)
	s.eventually(func(c *assert.CollectT) {
		require.NoError(c, s.refresh(budget))
		assert.EqualValues(c, 2, budget.Status.CurrentHealthy)
	})

	proxy := fixture.Proxy(s.namespace, "db", "ReplicaSet", "web")
	s.create(proxy)
	s.waitStatus(proxy, needsUpdate, "ReplicaSet/web EvictionBlocked")
	s.staysPut(pods)

	s.patch(budget, `{"spec":{"minAvailable":1}}`)
	pods = s.waitReplaced(pods, injected)
	s.delete(proxy)
	s.waitGone(proxy)
	s.waitReplaced(pods, notInjected)
}

func TestResourceCreatedAnewWithAnotherSpecIsNoticed(t *testing.T) {
	s := inSharedCluster(t)
	build := func(maxConnections int64) *cloudsqlv1.AuthProxyWorkload {
		proxy := fixture.Proxy(s.namespace, "db", "Deployment", "web")
		proxy.Spec.AuthProxyContainer = &cloudsqlv1.AuthProxyContainer{RolloutStrategy: podfitterv1.RolloutNone, MaxConnections: &maxConnections}
		return proxy
	}
	s.create(build(1), fixture.Deployment(s.namespace, "web", 1))
	pods := s.waitPods("web", 1, injected)
	s.delete(build(1))
	s.waitGone(build(1))

	proxy := build(2)
	s.create(proxy)
	assert.Contains(t, s.waitStatus(proxy, needsUpdate, "Deployment/web RolloutDisabled"), "has an outdated proxy")
	s.staysPut(pods)
}

func TestProxyIsRemovedOnceNothingAsksForIt(t *testing.T) {
	s := inSharedCluster(t)
	secret, relabelled, blocked := fixture.Secret(s.namespace, "db", "A"), fixture.Deployment(s.namespace, "relabelled", 1), s.consumer("blocked", 1)
	blocked.Annotations = nil
	doomed := fixture.Proxy(s.namespace, "doomed", "Deployment", "blocked")
	s.create(secret, doomed, fixture.ProxyByLabel(s.namespace, "db", "Deployment", "relabelled"), relabelled, blocked)

	pods := s.waitPods("relabelled", 1, running, injected)
	s.patch(relabelled, `{"metadata":{"labels":null}}`)
	s.waitReplaced(pods, notInjected)
	assert.Equal(t, "Rolling out: AuthProxyWorkload db no longer applies", s.waitEvent("relabelled", "RolloutStarted"))

	pods = s.waitPods("blocked", 1, running, injected)
	s.delete(secret)
	s.delete(doomed)
	s.waitGone(doomed)
	s.waitEvent("blocked", "ConfigMissing")
	s.staysPut(pods)
	s.create(fixture.Secret(s.namespace, "db", "A"))
	s.waitReplaced(pods, notInjected)
}

func TestStatefulSetRecoversFromABadProxy(t *testing.T) {
	s := inSharedCluster(t)
	proxy, stateful := fixture.Proxy(s.namespace, "db", "StatefulSet", "web"), fixture.StatefulSet(s.namespace, "web", 1)
	manualStatus(&stateful.Spec.Template)
	s.create(proxy, stateful)
	s.setStatus(s.waitPods("web", 1, injected)[0], crashLooping)
	s.patch(proxy, newImage)
	s.waitPods("web", 1, hasNewImage)
}

func TestResourceThatNamesADeploymentsReplicaSetIsNotRolledAway(t *testing.T) {
	s := inSharedCluster(t)
	s.create(fixture.Deployment(s.namespace, "web", 2))
	pods := s.waitPods("web", 2, running)
	s.create(fixture.Proxy(s.namespace, "db", "ReplicaSet", pods[0].OwnerReferences[0].Name))
	s.waitReplaced(pods, injected)
	assert.Zero(t, s.rollouts("web"))
}

func TestProxyFitsALimitRange(t *testing.T) {
	s := inSharedCluster(t)
	s.create(&corev1.LimitRange{ObjectMeta: fixture.Meta(s.namespace, "small"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("4Gi")},
	}}}})
	proxy := fixture.Proxy(s.namespace, "db", "StatefulSet", "web")
	s.create(proxy, fixture.StatefulSet(s.namespace, "web", 1))
	pods := s.waitPods("web", 1, running, injected)
	requests := pods[0].Spec.InitContainers[0].Resources.Requests
	assert.Equal(t, "500m 2Gi", requests.Cpu().String()+" "+requests.Memory().String())

	s.patch(proxy, `{"spec":{"authProxyContainer":{"resources":{"requests":{"cpu":"2"}}}}}`)
	assert.Contains(t, s.waitStatus(proxy, "ResourceConflict", "StatefulSet/web ResourceConflict"), "LimitRange small would limit it to 500m")
	s.staysPut(pods)
}
