package controlplane

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/rewatch"
)

const (
	// ManualStatusAnnotation makes the stand-in kubelet leave a pod's status to the test.
	// Any value will do. The pod is still bound to the node, and its deletion is still finished.
	ManualStatusAnnotation = "test.podfitter.dev/manual-status"
	// NodeName is the one node that the stand-in kubelet registers.
	NodeName = "stand-in"

	kubeletWorkers = 8
)

// kubelet makes the API calls that a scheduler and a kubelet would, and runs nothing.
type kubelet struct {
	api   corev1client.CoreV1Interface
	pods  cache.Store
	queue workqueue.TypedRateLimitingInterface[string]
}

func (c *ControlPlane) startKubelet(ctx context.Context) error {
	node := &corev1.Node{
		Name:   NodeName,
		Labels: map[string]string{corev1.LabelHostname: NodeName, corev1.LabelOSStable: "linux"},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	if err := c.Client.Create(ctx, node); err != nil {
		return err
	}

	k := &kubelet{
		api:   c.Clientset.CoreV1(),
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Millisecond, time.Second)),
	}
	enqueue := func(pod any) { k.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	var informer cache.Controller
	k.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: rewatch.Promptly(cache.NewListWatchFromClient(k.api.RESTClient(), "pods", metav1.NamespaceAll, fields.Everything())),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }},
	})

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	for range kubeletWorkers {
		running.Go(func() { k.work(ctx) })
	}
	c.onStop(func() {
		cancel()
		k.queue.ShutDown()
		running.Wait()
	})
	return nil
}

func (k *kubelet) work(ctx context.Context) {
	for {
		key, stopped := k.queue.Get()
		if stopped {
			return
		}
		if err := k.advance(ctx, key); client.IgnoreNotFound(err) != nil {
			k.queue.AddRateLimited(key)
		} else {
			k.queue.Forget(key)
		}
		k.queue.Done(key)
	}
}

// advance takes the pod one step through its life.
func (k *kubelet) advance(ctx context.Context, key string) error {
	cached, found, err := k.pods.GetByKey(key)
	if !found {
		return err
	}
	pod := cached.(*corev1.Pod)
	pods := k.api.Pods(pod.Namespace)

	switch {
	case pod.DeletionTimestamp != nil:
		// Deleting takes the API server two writes, and a crash between them leaves the pod with no grace period.
		if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 && len(pod.Finalizers) > 0 {
			return nil // only finalizers hold it
		}
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case len(pod.Spec.SchedulingGates) > 0:
		return nil
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			Name: pod.Name, UID: pod.UID,
			Target: corev1.ObjectReference{Kind: "Node", Name: NodeName},
		}, metav1.CreateOptions{})
	case pod.Status.Phase == corev1.PodPending && !metav1.HasAnnotation(pod.ObjectMeta, ManualStatusAnnotation):
		pod = pod.DeepCopy()
		MarkReady(pod)
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	}
	return nil
}

// MarkReady gives the pod the status of a healthy one. It makes no API call,
// so a test can alter that status before writing it.
func MarkReady(pod *corev1.Pod) {
	now := metav1.Now()
	status := &pod.Status
	status.Phase, status.StartTime = corev1.PodRunning, &now

	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(
			slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }),
			corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now},
		)
	}

	running := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		s := running(container)
		if ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
			s.Started = new(false)
			s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, running(container))
	}
}
