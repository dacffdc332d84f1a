package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/fixture"
)

func optedIn() map[string]string { return map[string]string{confighash.OptInAnnotation: "true"} }

func stampedWith(entry string) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool {
		return strings.Contains(pod.Annotations[confighash.StampAnnotation], entry+"=")
	}
}

var stamped = stampedWith("secret/db")

// consumer is an opted-in Deployment that reads one key of the Secret db.
func (s *scene) consumer(name string, replicas int32) *appsv1.Deployment {
	deployment := fixture.Deployment(s.NS, name, replicas)
	deployment.Annotations = optedIn()
	deployment.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{fixture.FromSecret("PASSWORD", "db", "key")}
	return deployment
}

// runConsumer creates the Secret db and a consumer of it named web.
func (s *scene) runConsumer(replicas int32) (*corev1.Secret, []corev1.Pod) {
	secret, deployment := fixture.Secret(s.NS, "db", "A"), s.consumer("web", replicas)
	s.Create(secret, deployment)
	return secret, s.waitPods("web", int(replicas), running, stamped)
}

func TestOneRolloutForAChangeAndNoneOtherwise(t *testing.T) {
	s := inSharedCluster(t)
	unused := fixture.ConfigMap(s.NS, "unused", "A")
	s.Create(unused)
	secret, pods := s.runConsumer(2)
	s.staysPut(pods)

	since := time.Now()
	s.setKey(unused, "key", "B")
	s.setKey(secret, "unused", "B")
	s.Patch(secret, `{"metadata":{"labels":{"edited":"yes"}}}`)
	s.staysPut(pods)
	assert.Empty(t, s.calls(since))
	assert.Zero(t, s.rollouts("web"))

	for i, value := range []string{"s3cr3t-value", "A"} {
		s.setKey(secret, "key", value)
		pods = s.waitReplaced(pods)
		s.staysPut(pods)
		assert.Len(t, s.calls(since).Writes().To("deployments").Where(succeeded), i+1)
	}
	assert.Equal(t, "Rolling out: Secret db changed", s.waitEvent("web", "RolloutStarted"))
	everything, err := s.kubectl("", "get", "deployments,replicasets,pods,events", "-o", "yaml")
	require.NoError(t, err)
	assert.NotContains(t, everything+s.manager.Logs(), "s3cr3t-value")
}

func TestEqualSecretsGiveUnrelatedStamps(t *testing.T) {
	s := inSharedCluster(t)
	_, here := s.runConsumer(1)
	_, there := s.neighbour().runConsumer(1)
	assert.NotEqual(t, here[0].Annotations[confighash.StampAnnotation], there[0].Annotations[confighash.StampAnnotation])
}

func TestEachKindRollsByItsOwnStrategyAndJobsNever(t *testing.T) {
	s := inSharedCluster(t)
	secret := fixture.Secret(s.NS, "db", "A")
	stateful, daemon := fixture.StatefulSet(s.NS, "stateful", 2), fixture.DaemonSet(s.NS, "daemon")
	onDelete, paused := fixture.DaemonSet(s.NS, "ondelete"), fixture.Deployment(s.NS, "paused", 1)
	onDelete.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	job, cronJob := fixture.Job(s.NS, "job"), fixture.CronJob(s.NS, "cron")
	s.Create(secret)
	for object, template := range map[client.Object]*corev1.PodTemplateSpec{
		stateful: &stateful.Spec.Template, daemon: &daemon.Spec.Template, onDelete: &onDelete.Spec.Template, paused: &paused.Spec.Template,
		job: &job.Spec.Template, cronJob: &cronJob.Spec.JobTemplate.Spec.Template,
	} {
		object.SetAnnotations(map[string]string{"reloader.stakater.com/auto": "true"})
		fixture.MountSecret(&template.Spec, "db")
		s.Create(object)
	}
	rolling := [][]corev1.Pod{s.waitPods("stateful", 2, running, stamped), s.waitPods("daemon", 1, running, stamped)}
	staying := [][]corev1.Pod{s.waitPods("paused", 1, running, stamped), s.waitPods("ondelete", 1, running, stamped), s.waitPods("job", 1, running)}
	s.Patch(paused, `{"spec":{"paused":true}}`)

	s.setKey(secret, "key", "B")
	for _, pods := range rolling {
		staying = append(staying, s.waitReplaced(pods))
	}
	assert.Contains(t, s.waitEvent("ondelete", "OnDelete"), "Pods are stale (Secret db changed)")
	assert.Contains(t, s.waitEvent("paused", "Paused"), "Pods are stale (Secret db changed)")
	assert.Contains(t, s.waitEvent("cron", "InvalidAnnotation"), "no effect on a CronJob")
	s.staysPut(staying...)
	var jobs batchv1.JobList
	require.NoError(t, s.Client.List(t.Context(), &jobs, client.InNamespace(s.NS)))
	assert.Len(t, jobs.Items, 1)

	s.Patch(paused, `{"spec":{"paused":false}}`)
	s.waitReplaced(staying[0])
}

func TestOptionalObjectComingAndGoingRolls(t *testing.T) {
	s := inSharedCluster(t)
	deployment := fixture.Deployment(s.NS, "web", 1)
	deployment.Annotations = map[string]string{"wave.pusher.com/update-on-config-change": "true"}
	deployment.Spec.Template.Spec.InitContainers = []corev1.Container{
		{Name: "set-up", Image: "example.com/app:1", EnvFrom: []corev1.EnvFromSource{fixture.AllOfConfigMap("flags", true)}},
	}
	s.Create(deployment)
	pods := s.waitPods("web", 1, running, stampedWith("configmap/flags"))

	flags := fixture.ConfigMap(s.NS, "flags", "on")
	s.Create(flags)
	pods = s.waitReplaced(pods)
	s.Delete(flags)
	s.waitReplaced(pods)
}

func TestDeleteAndRecreateRollsOnlyIfContentDiffers(t *testing.T) {
	s := inSharedCluster(t)
	secret, pods := s.runConsumer(1)
	s.Delete(secret)
	s.staysPut(pods)
	s.Create(fixture.Secret(s.NS, "db", "A"))
	s.staysPut(pods)
	s.Delete(secret)
	s.Create(fixture.Secret(s.NS, "db", "B"))
	s.waitReplaced(pods)
}

func TestNoRolloutIntoMissingConfig(t *testing.T) {
	s := inSharedCluster(t)
	settings, deployment := fixture.ConfigMap(s.NS, "settings", "A"), s.consumer("web", 1)
	deployment.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{fixture.AllOfConfigMap("settings", false)}
	secret := fixture.Secret(s.NS, "db", "A")
	s.Create(settings, deployment)
	pods := s.waitPods("web", 1, running, stampedWith("configmap/settings"))
	s.Create(secret) // The pod was waiting for it, so this is no change.
	s.waitPods("web", 1, stamped)

	s.Patch(secret, `{"data":{"key":null}}`)
	s.setKey(settings, "key", "B")
	assert.Contains(t, s.waitEvent("web", "ConfigMissing"), "key key of Secret db")
	s.staysPut(pods)
	s.setKey(secret, "key", "A")
	s.waitReplaced(pods)
	assert.Equal(t, 1, s.rollouts("web"))
}

func TestChangeThatComesWithADeployRollsOnce(t *testing.T) {
	s := inSharedCluster(t)
	secret, deployment := fixture.Secret(s.NS, "db", "A"), s.consumer("web", 2)
	manualStatus(&deployment.Spec.Template) // so that the deploy is still under way when podfitter looks
	s.Create(secret, deployment)
	for _, pod := range s.waitPods("web", 2, stamped) {
		s.setStatus(pod, healthy)
	}
	s.Patch(deployment, `{"spec":{"paused":true}}`)
	s.setKey(secret, "key", "B")
	s.waitEvent("web", "Paused")
	s.Patch(deployment, `{"spec":{"paused":false,"template":{"metadata":{"labels":{"release":"2"}}}}}`)
	s.staysPut(s.waitPods("web", 3))
	assert.Equal(t, 1, s.rollouts("web"))
}

func TestConfigOfAnInjectedProxyCounts(t *testing.T) {
	s := inSharedCluster(t)
	secret, proxy, deployment := fixture.Secret(s.NS, "db", "A"), fixture.Proxy(s.NS, "db", "Deployment", "web"), fixture.Deployment(s.NS, "web", 1)
	proxy.Spec.AuthProxyContainer.Container = &corev1.Container{Name: "own", Image: "example.com/proxy", Env: []corev1.EnvVar{fixture.FromSecret("TOKEN", "db", "key")}}
	deployment.Annotations = optedIn()
	s.Create(secret, proxy, deployment)
	pods := s.waitPods("web", 1, running, injected, stamped)
	s.setKey(secret, "key", "B")
	s.waitReplaced(pods, injected)
}

func TestBadAnnotationAffectsNothingElse(t *testing.T) {
	s := inSharedCluster(t)
	named, searched := fixture.Secret(s.NS, "tls-1", "A"), fixture.Secret(s.NS, "db", "A")
	searched.Annotations = map[string]string{"reloader.stakater.com/match": "true"}
	deployment := s.consumer("web", 1)
	deployment.Annotations = map[string]string{"secret.reloader.stakater.com/reload": "broken(, kube-system/root, tls-.*", "reloader.stakater.com/search": "true"}
	s.Create(named, searched, deployment)
	pods := s.waitPods("web", 1, running, stamped, stampedWith("secret/tls-1"))
	note := s.waitEvent("web", "InvalidAnnotation")
	assert.Contains(t, note, `"broken("`)
	assert.Contains(t, note, `"kube-system/root", which is skipped: references across namespaces are refused`)

	for _, secret := range []*corev1.Secret{named, searched} {
		s.setKey(secret, "key", "B")
		pods = s.waitReplaced(pods)
	}
}

func TestFlappingBacksOffAndEndsOnTheLastValue(t *testing.T) {
	s := inSharedCluster(t)
	secret, pods := s.runConsumer(1)
	for i := range 3 {
		s.setKey(secret, "key", fmt.Sprint(i))
		pods = s.waitReplaced(pods)
	}
	since := time.Now()
	for i := range 40 {
		s.setKey(secret, "key", fmt.Sprint("flap-", i))
		time.Sleep(delay / 10)
	}
	s.Eventually(func(c *assert.CollectT) {
		fresh := pods[0].DeepCopy()
		fresh.Name, fresh.ResourceVersion, fresh.UID = "", "", ""
		require.NoError(c, s.Client.Create(t.Context(), fresh, client.DryRunAll))
		live := s.pods("web")
		require.Len(c, live, 1)
		assert.Equal(c, fresh.Annotations[confighash.StampAnnotation], live[0].Annotations[confighash.StampAnnotation])
	})
	// Each rollout from here waits twice as long as the one before, from 5 s.
	allowed := 1
	for wait := 10 * time.Second; wait < time.Since(since); wait *= 2 {
		allowed++
	}
	assert.LessOrEqual(t, s.rollouts("web")-3, allowed)
}

func TestRemovedTriggerLeadsToEvictionNotALoop(t *testing.T) {
	s := inSharedCluster(t)
	secret, deployment := fixture.Secret(s.NS, "db", "A"), s.consumer("web", 3)
	manualStatus(&deployment.Spec.Template) // so that the rollout is undone before it gets anywhere
	s.Create(secret, deployment)
	old := s.waitPods("web", 3, stamped)
	for _, pod := range old {
		s.setStatus(pod, healthy)
	}

	// A GitOps tool that heals drift: it strips both annotations whenever they appear.
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	changes, err := s.Client.Watch(ctx, &appsv1.DeploymentList{}, client.InNamespace(s.NS))
	require.NoError(t, err)
	go func() {
		strip := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}},"spec":{"template":{"metadata":{"annotations":{%q:null}}}}}`,
			workload.RecordAnnotation, workload.TriggerAnnotation)
		for change := range changes.ResultChan() {
			if seen, ok := change.Object.(*appsv1.Deployment); ok && seen.Spec.Template.Annotations[workload.TriggerAnnotation] != "" {
				_ = s.Client.Patch(ctx, seen, client.RawPatch(types.MergePatchType, strip)) // It fails once the test has ended.
			}
		}
	}()

	since := time.Now()
	s.setKey(secret, "key", "B")
	for evicted := 1; evicted <= 3; evicted++ {
		var pods, fresh []corev1.Pod
		s.Eventually(func(c *assert.CollectT) {
			pods, fresh = s.pods("web"), nil
			for _, pod := range pods {
				if noneOf(old)(pod) && pod.Annotations[workload.TriggerAnnotation] == "" {
					fresh = append(fresh, pod)
				}
			}
			assert.Len(c, pods, 3)
			assert.Equal(c, evicted, len(fresh)) //nolint:testifylint // Len would print them all.
		})
		s.staysPut(pods) // until the replacement is ready
		for _, pod := range fresh {
			s.setStatus(pod, healthy)
		}
	}
	s.staysPut(s.waitReplaced(old))
	assert.Len(t, s.calls(since).Writes().To("deployments").Where(succeeded), 1)
}
