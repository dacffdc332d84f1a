package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/test/controlplane"
)

// The names in config/samples.
const (
	proxiedApp    = "orders"
	configuredApp = "storefront" // a Deployment and its Secret
	secretKey     = "API_KEY"
)

// tour is the steps of the demo. Each fails if podfitter does not do what it describes.
type tour struct {
	cluster *controlplane.ControlPlane
	out     screen
}

// workload is a Deployment and its pods.
type workload struct {
	deployment appsv1.Deployment
	pods       []corev1.Pod
}

func (t tour) applySamples(ctx context.Context) error {
	t.out.heading("Applying config/samples")
	files, err := sampleFiles()
	if err != nil {
		return err
	}
	for _, file := range files {
		objects, err := controlplane.ReadManifest(file)
		if err != nil {
			return err
		}
		if err := t.cluster.Apply(ctx, namespace, objects...); err != nil {
			return err
		}
		var names []string
		for _, object := range objects {
			names = append(names, object.GetKind()+" "+object.GetName())
		}
		t.out.say("%s: %s", filepath.Base(file), strings.Join(names, ", "))
	}
	return nil
}

func (t tour) showInjection(ctx context.Context) error {
	t.out.heading("A pod gets its Cloud SQL Auth Proxy")
	app, err := t.awaitPods(ctx, proxiedApp, "with a sidecar", func(pod corev1.Pod) bool {
		return len(pod.Spec.InitContainers) > 0
	})
	if err != nil {
		return err
	}
	pod, template := app.pods[0], app.deployment.Spec.Template
	t.out.say("Deployment %s says nothing of a proxy. Admission added the + lines to its pod %s:\n", proxiedApp, pod.Name)

	before, err := outline(template.Annotations, template.Spec)
	if err != nil {
		return err
	}
	after, err := outline(pod.Annotations, pod.Spec)
	if err != nil {
		return err
	}
	t.out.diff(before, after)
	return nil
}

func (t tour) showRollout(ctx context.Context) error {
	t.out.heading("A Secret changes, and the pods that use it are replaced")
	before, err := t.awaitPods(ctx, configuredApp, "that are ready", func(corev1.Pod) bool { return true })
	if err != nil {
		return err
	}
	t.out.say("Changing %s in Secret %s.\n", secretKey, configuredApp)
	secret := &corev1.Secret{Namespace: namespace, Name: configuredApp}
	patch := client.MergeFrom(secret.DeepCopy())
	secret.StringData = map[string]string{secretKey: rand.Text()}
	if err := t.cluster.Client.Patch(ctx, secret, patch); err != nil {
		return err
	}

	event, err := t.awaitEventAbout(ctx, &before.deployment)
	if err != nil {
		return err
	}
	t.out.say("  Event on Deployment %s: %s: %s\n", configuredApp, event.Reason, event.Message)
	old := before.podNames()
	after, err := t.awaitPods(ctx, configuredApp, "that are new", func(pod corev1.Pod) bool {
		return !slices.Contains(old, "pod/"+pod.Name)
	})
	if err != nil {
		return err
	}
	t.out.diff(old, after.podNames())
	return nil
}

func (w workload) podNames() []string {
	var names []string
	for _, pod := range w.pods {
		names = append(names, "pod/"+pod.Name)
	}
	return names
}

// awaitPods waits until the Deployment has all its pods running, and no others, and each is as wanted.
func (t tour) awaitPods(ctx context.Context, name, description string, wanted func(corev1.Pod) bool) (workload, error) {
	var app workload
	err := await(ctx, fmt.Sprintf("pods of %s %s", name, description), func(ctx context.Context) (bool, error) {
		if err := t.cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &app.deployment); err != nil {
			return false, err
		}
		var pods corev1.PodList
		err := t.cluster.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(app.deployment.Spec.Selector.MatchLabels))
		app.pods = pods.Items
		unfinished := func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning || !wanted(pod) }
		return len(app.pods) == int(*app.deployment.Spec.Replicas) && !slices.ContainsFunc(app.pods, unfinished), err
	})
	return app, err
}

// awaitEventAbout returns an event that podfitter recorded on the object.
func (t tour) awaitEventAbout(ctx context.Context, object client.Object) (corev1.Event, error) {
	var found corev1.Event
	err := await(ctx, "podfitter's event on "+object.GetName(), func(ctx context.Context) (bool, error) {
		var events corev1.EventList
		err := t.cluster.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
		for _, event := range events.Items {
			if strings.Contains(event.ReportingController, "podfitter") {
				found = event
				return true, nil
			}
		}
		return false, err
	})
	return found, err
}

func await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}
