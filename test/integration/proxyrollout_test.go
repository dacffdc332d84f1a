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
	deployment := fixture.Deployment(s.NS, "web", 2)
	s.Create(deployment)
	pods := s.waitPods("web", 2, running)

	proxy := fixture.Proxy(s.NS, "db", "Deployment", "web")
	s.Create(proxy)
	pods = s.waitReplaced(pods, injected)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	assert.Equal(t, []string{cloudsqlv1.Finalizer}, proxy.Finalizers)
	assert.Equal(t, "Rolling out: the proxy of AuthProxyWorkload db is missing", s.waitEvent("web", "RolloutStarted"))
	require.NoError(t, s.Refresh(deployment))
	assert.Equal(t, "1,"+cloudsql.DefaultImage, deployment.Spec.Template.Annotations["cloudsql.cloud.google.com/db"])

	s.Patch(proxy, newImage)
	pods = s.waitReplaced(pods, hasNewImage)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	s.staysPut(pods)
	since := time.Now()
	s.staysPut(pods)
	assert.Empty(t, s.calls(since), "at steady state")

	s.Delete(proxy)
	s.WaitGone(proxy)
	s.staysPut(s.waitReplaced(pods, notInjected))
	assert.Equal(t, 3, s.rollouts("web"))
}

func TestStatusFollowsWorkloads(t *testing.T) {
	s := inSharedCluster(t)
	proxy := fixture.ProxyByLabel(s.NS, "db", "Deployment", "web")
	s.Create(proxy)
	s.waitStatus(proxy, noWorkloads)

	web, other := fixture.Deployment(s.NS, "web", 0), fixture.Deployment(s.NS, "other", 1)
	s.Create(web, other)
	s.waitStatus(proxy, finished, "Deployment/web UpToDate")
	pods := s.waitPods("other", 1, running, notInjected)

	s.Patch(other, `{"metadata":{"labels":{"app":"web"}}}`)
	s.Delete(web)
	s.waitReplaced(pods, injected)
	s.waitStatus(proxy, finished, "Deployment/other UpToDate")
}

func TestHealthyPodsThatPodfitterMustLeaveAreReported(t *testing.T) {
	s := inSharedCluster(t)
	onDelete, paused := fixture.StatefulSet(s.NS, "ondelete", 1), fixture.Deployment(s.NS, "paused", 1)
	onDelete.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.Create(onDelete, paused, fixture.Deployment(s.NS, "none", 1), fixture.Job(s.NS, "job"), fixture.Pod(s.NS, "bare"))

	var all [][]corev1.Pod
	var proxies []*cloudsqlv1.AuthProxyWorkload
	for _, c := range []struct{ kind, name, reason string }{
		{"StatefulSet", "ondelete", "OnDelete"}, {"Deployment", "none", "RolloutDisabled"}, {"Job", "job", "JobRunning"},
		{"Pod", "bare", "NotRecreated"}, {"Deployment", "paused", "Paused"},
	} {
		pods, proxy := s.waitPods(c.name, 1, running), fixture.Proxy(s.NS, c.name, c.kind, c.name)
		switch c.name {
		case "none":
			proxy.Spec.AuthProxyContainer.RolloutStrategy = podfitterv1.RolloutNone
		case "paused":
			s.Patch(paused, `{"spec":{"paused":true}}`)
		}
		s.Create(proxy)
		assert.Contains(t, s.waitStatus(proxy, needsUpdate, c.kind+"/"+c.name+" "+c.reason), "Pod "+pods[0].Name+" lacks the proxy")
		s.waitEvent(c.name, c.reason)
		all, proxies = append(all, pods), append(proxies, proxy)
	}
	s.staysPut(all...)
	assert.Empty(t, s.pods("bare")[0].Annotations, "a pod without a proxy is not marked as having one")

	s.Patch(paused, `{"spec":{"paused":false}}`)
	resumed := s.waitReplaced(all[4], injected)
	s.Patch(paused, `{"spec":{"paused":true}}`)
	for _, proxy := range proxies {
		s.Delete(proxy)
		s.WaitGone(proxy)
	}
	s.staysPut(append(all[:4], resumed)...)
	s.Patch(paused, `{"spec":{"paused":false}}`)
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
	none, stateful, job := fixture.Deployment(s.NS, "none", 2), fixture.StatefulSet(s.NS, "stateful", 1), fixture.Job(s.NS, "job")
	none.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "example.com/app:1"}}
	manualStatus(&none.Spec.Template)
	manualStatus(&stateful.Spec.Template)
	manualStatus(&job.Spec.Template)
	bare := fixture.Pod(s.NS, "bare")
	bare.Annotations = job.Spec.Template.Annotations
	s.Create(none, stateful, job, bare)

	pair := s.waitPods("none", 2)
	s.setStatus(pair[0], healthy)
	failing := []corev1.Pod{pair[1], s.waitPods("stateful", 1)[0], s.waitPods("job", 1)[0]}
	for _, pod := range append(failing, *bare) {
		s.setStatus(pod, crashLooping)
	}
	noRollouts := fixture.Proxy(s.NS, "none", "Deployment", "none")
	noRollouts.Spec.AuthProxyContainer.RolloutStrategy = podfitterv1.RolloutNone
	s.Create(noRollouts, fixture.Proxy(s.NS, "stateful", "StatefulSet", "stateful"),
		fixture.Proxy(s.NS, "job", "Job", "job"), fixture.Proxy(s.NS, "bare", "Pod", "bare"))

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
		Namespace: s.NS, Name: "web",
		Spec: policyv1.PodDisruptionBudgetSpec{Selector: fixture.Selector("web"), MinAvailable: new(intstr.FromInt32(2))},
	}
	s.Create(fixture.ReplicaSet(s.NS, "web", 2), budget)
	pods := s.waitPods("web", 2, running)
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, s.Refresh(budget))
		assert.EqualValues(c, 2, budget.Status.CurrentHealthy)
	})

	proxy := fixture.Proxy(s.NS, "db", "ReplicaSet", "web")
	s.Create(proxy)
	s.waitStatus(proxy, needsUpdate, "ReplicaSet/web EvictionBlocked")
	s.staysPut(pods)

	s.Patch(budget, `{"spec":{"minAvailable":1}}`)
	pods = s.waitReplaced(pods, injected)
	s.Delete(proxy)
	s.WaitGone(proxy)
	s.waitReplaced(pods, notInjected)
}

func TestResourceCreatedAnewWithAnotherSpecIsNoticed(t *testing.T) {
	s := inSharedCluster(t)
	build := func(maxConnections int64) *cloudsqlv1.AuthProxyWorkload {
		proxy := fixture.Proxy(s.NS, "db", "Deployment", "web")
		proxy.Spec.AuthProxyContainer = &cloudsqlv1.AuthProxyContainer{RolloutStrategy: podfitterv1.RolloutNone, MaxConnections: &maxConnections}
		return proxy
	}
	s.Create(build(1), fixture.Deployment(s.NS, "web", 1))
	pods := s.waitPods("web", 1, injected)
	s.Delete(build(1))
	s.WaitGone(build(1))

	proxy := build(2)
	s.Create(proxy)
	assert.Contains(t, s.waitStatus(proxy, needsUpdate, "Deployment/web RolloutDisabled"), "has an outdated proxy")
	s.staysPut(pods)
}

func TestProxyIsRemovedOnceNothingAsksForIt(t *testing.T) {
	s := inSharedCluster(t)
	secret, relabelled, blocked := fixture.Secret(s.NS, "db", "A"), fixture.Deployment(s.NS, "relabelled", 1), s.consumer("blocked", 1)
	blocked.Annotations = nil
	doomed := fixture.Proxy(s.NS, "doomed", "Deployment", "blocked")
	s.Create(secret, doomed, fixture.ProxyByLabel(s.NS, "db", "Deployment", "relabelled"), relabelled, blocked)

	pods := s.waitPods("relabelled", 1, running, injected)
	s.Patch(relabelled, `{"metadata":{"labels":null}}`)
	s.waitReplaced(pods, notInjected)
	assert.Equal(t, "Rolling out: AuthProxyWorkload db no longer applies", s.waitEvent("relabelled", "RolloutStarted"))

	pods = s.waitPods("blocked", 1, running, injected)
	s.Delete(secret)
	s.Delete(doomed)
	s.WaitGone(doomed)
	s.waitEvent("blocked", "ConfigMissing")
	s.staysPut(pods)
	s.Create(fixture.Secret(s.NS, "db", "A"))
	s.waitReplaced(pods, notInjected)
}

func TestStatefulSetRecoversFromABadProxy(t *testing.T) {
	s := inSharedCluster(t)
	proxy, stateful := fixture.Proxy(s.NS, "db", "StatefulSet", "web"), fixture.StatefulSet(s.NS, "web", 1)
	manualStatus(&stateful.Spec.Template)
	s.Create(proxy, stateful)
	s.setStatus(s.waitPods("web", 1, injected)[0], crashLooping)
	s.Patch(proxy, newImage)
	s.waitPods("web", 1, hasNewImage)
}

func TestResourceThatNamesADeploymentsReplicaSetIsNotRolledAway(t *testing.T) {
	s := inSharedCluster(t)
	s.Create(fixture.Deployment(s.NS, "web", 2))
	pods := s.waitPods("web", 2, running)
	s.Create(fixture.Proxy(s.NS, "db", "ReplicaSet", pods[0].OwnerReferences[0].Name))
	s.waitReplaced(pods, injected)
	assert.Zero(t, s.rollouts("web"))
}

func TestProxyFitsALimitRange(t *testing.T) {
	s := inSharedCluster(t)
	s.Create(&corev1.LimitRange{ObjectMeta: fixture.Meta(s.NS, "small"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("4Gi")},
	}}}})
	proxy := fixture.Proxy(s.NS, "db", "StatefulSet", "web")
	s.Create(proxy, fixture.StatefulSet(s.NS, "web", 1))
	pods := s.waitPods("web", 1, running, injected)
	requests := pods[0].Spec.InitContainers[0].Resources.Requests
	assert.Equal(t, "500m 2Gi", requests.Cpu().String()+" "+requests.Memory().String())

	s.Patch(proxy, `{"spec":{"authProxyContainer":{"resources":{"requests":{"cpu":"2"}}}}}`)
	assert.Contains(t, s.waitStatus(proxy, "ResourceConflict", "StatefulSet/web ResourceConflict"), "LimitRange small would limit it to 500m")
	s.staysPut(pods)
}
