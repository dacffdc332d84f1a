package integration

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// scene is one test's namespace.
type scene struct {
	controlplane.Scene
	manager *controlplane.Manager
}

func newScene(t *testing.T, in installation) *scene { return &scene{in.NewScene(t), in.manager} }

// neighbour has another namespace of the same cluster.
func (s *scene) neighbour() *scene { return &scene{s.NewScene(s.T), s.manager} }

func (s *scene) start(args ...string) {
	s.manager = s.RunManager(s.T, controlplane.ManagerOptions{Args: slices.Concat(quickArgs, args)})
}

func (s *scene) setKey(object client.Object, key, value string) {
	s.T.Helper()
	field := "data"
	if _, secret := object.(*corev1.Secret); secret {
		field = "stringData"
	}
	s.Patch(object, `{%q:{%q:%q}}`, field, key, value)
}

func (s *scene) kubectl(stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(s.T.Context(), s.Kubectl, append([]string{"--kubeconfig", s.Kubeconfig, "--cache-dir", s.T.TempDir(), "-n", s.NS}, args...)...)
	cmd.Stdin = bytes.NewBufferString(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// pods lists a workload's pods that are not on their way out, by name.
func (s *scene) pods(app string) []corev1.Pod {
	var list corev1.PodList
	assert.NoError(s.T, s.Client.List(s.T.Context(), &list, client.InNamespace(s.NS), client.MatchingLabels{fixture.AppLabel: app}))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func uids(pods []corev1.Pod) (all []types.UID) {
	for _, pod := range pods {
		all = append(all, pod.UID)
	}
	return all
}

// waitPods waits for exactly count pods, all of which pass the tests.
func (s *scene) waitPods(app string, count int, tests ...func(corev1.Pod) bool) (pods []corev1.Pod) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		pods = s.pods(app)
		require.Equal(c, count, len(pods), "pods of %s", app) //nolint:testifylint // Len would print them all.
		for _, pod := range pods {
			for i, test := range tests {
				assert.True(c, test(pod), "pod %s, test %d", pod.Name, i)
			}
		}
	})
	return pods
}

func running(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }

func injected(pod corev1.Pod) bool {
	return len(pod.Spec.InitContainers) > 0 && strings.HasPrefix(pod.Spec.InitContainers[0].Name, "csql-")
}

func notInjected(pod corev1.Pod) bool { return !injected(pod) }

func noneOf(old []corev1.Pod) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool { return !slices.Contains(uids(old), pod.UID) }
}

// waitReplaced waits until each of the pods has a running successor.
func (s *scene) waitReplaced(old []corev1.Pod, tests ...func(corev1.Pod) bool) []corev1.Pod {
	s.T.Helper()
	return s.waitPods(old[0].Labels[fixture.AppLabel], len(old), append(tests, running, noneOf(old))...)
}

// staysPut gives podfitter time to act, and requires that each set of pods is still the same.
func (s *scene) staysPut(sets ...[]corev1.Pod) {
	s.T.Helper()
	time.Sleep(quiet)
	for _, pods := range sets {
		app := pods[0].Labels[fixture.AppLabel]
		require.Equal(s.T, uids(pods), uids(s.pods(app)), "pods of %s", app)
	}
}

// rollouts counts the revisions of a Deployment after its first.
func (s *scene) rollouts(app string) int {
	var list appsv1.ReplicaSetList
	require.NoError(s.T, s.Client.List(s.T.Context(), &list, client.InNamespace(s.NS), client.MatchingLabels{fixture.AppLabel: app}))
	return len(list.Items) - 1
}

// setStatus marks a pod of a template with ManualStatusAnnotation as ready, and then changes that.
func (s *scene) setStatus(pod corev1.Pod, change func(*corev1.PodStatus)) {
	s.T.Helper()
	require.NoError(s.T, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := s.Refresh(&pod); err != nil {
			return err
		}
		controlplane.MarkReady(&pod)
		change(&pod.Status)
		return s.Client.Status().Update(s.T.Context(), &pod)
	}))
}

func manualStatus(template *corev1.PodTemplateSpec) {
	template.Annotations = map[string]string{controlplane.ManualStatusAnnotation: "true"}
}

func healthy(*corev1.PodStatus) {}

// waitEvent returns the note of an event of podfitter's on the named object.
func (s *scene) waitEvent(name, reason string) (note string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		events := s.Events(client.InNamespace(s.NS), client.MatchingFields{"regarding.name": name, "reason": reason})
		require.NotEmpty(c, events, "no event %s on %s", reason, name)
		note = events[0].Note
	})
	return note
}

// waitStatus waits for the reasons of the resource and of each of its workloads, and returns the resource's message.
func (s *scene) waitStatus(proxy sidecar.Resource, reason string, workloads ...string) (message string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		*proxy.ProxyStatus() = podfitterv1.ProxyStatus{}
		require.NoError(c, s.Refresh(proxy))
		condition := meta.FindStatusCondition(proxy.ProxyStatus().Conditions, podfitterv1.ConditionUpToDate)
		require.NotNil(c, condition)
		var got []string
		for _, entry := range proxy.ProxyStatus().Workloads {
			got = append(got, fmt.Sprintf("%s/%s %s", entry.Kind, entry.Name, entry.Conditions[0].Reason))
		}
		message = condition.Message
		assert.Equal(c, proxy.GetGeneration(), condition.ObservedGeneration)
		assert.Equal(c, reason, condition.Reason, message)
		assert.Equal(c, workloads, got)
	})
	return message
}

// calls lists what podfitter has asked of the API server in the namespace.
func (s *scene) calls(since time.Time) controlplane.APICalls {
	return s.CallsSince(since).In(s.NS)
}

func (s *scene) metric(name string, labels controlplane.Labels) float64 {
	metrics, err := s.manager.Metrics(s.T.Context())
	assert.NoError(s.T, err)
	return metrics.Sum(name, labels)
}

const (
	finished    = podfitterv1.ReasonFinishedReconcile
	needsUpdate = podfitterv1.ReasonWorkloadNeedsUpdate
	noWorkloads = podfitterv1.ReasonNoWorkloadsFound
)

func succeeded(call controlplane.APICall) bool { return call.Code < http.StatusBadRequest }
