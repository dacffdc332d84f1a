// Package uninstall stops podfitter and removes what it made at run time. It
// leaves workloads, resources and CRDs as they are.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
)

// quietPeriod is how long nothing may come back. A manager outside the cluster
// has no pod to wait for, so this is the evidence that it has stopped.
const quietPeriod = 2 * time.Second

// Uninstaller removes one installation.
type Uninstaller struct {
	Client          client.Client
	SystemNamespace string
	// Features are those whose finalizers and rules are removed.
	Features install.Features
	// Out gets a line for each change.
	Out io.Writer

	// Hub holds the Works of the member named MemberName, which may be empty.
	Hub         client.Client
	MemberName  string
	warnedOfHub bool
}

// Run can be repeated, and resumes a run that was interrupted.
func (u *Uninstaller) Run(ctx context.Context) error {
	if err := u.checkNamespace(ctx); err != nil {
		return err
	}
	if err := u.stopManagers(ctx); err != nil {
		return err
	}
	if _, err := u.sweep(ctx); err != nil {
		return err
	}
	err := wait.PollUntilContextCancel(ctx, quietPeriod, false, func(ctx context.Context) (bool, error) {
		removed, err := u.sweep(ctx)
		return removed == 0, err
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("something keeps putting back what was removed, such as a GitOps tool or another operator: %w", err)
	}
	if err != nil {
		return err
	}
	// This goes last, since it carries the order to stop.
	_, err = u.delete(ctx, "MutatingWebhookConfiguration", &admissionv1.MutatingWebhookConfiguration{Name: install.Name})
	return err
}

// checkNamespace refuses to take apart half of an installation that lives elsewhere.
func (u *Uninstaller) checkNamespace(ctx context.Context) error {
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := u.Client.Get(ctx, client.ObjectKey{Name: install.Name}, &configuration); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading MutatingWebhookConfiguration %s: %w", install.Name, err)
	}
	for _, entry := range configuration.Webhooks {
		if service := entry.ClientConfig.Service; service != nil && service.Namespace != u.SystemNamespace {
			return fmt.Errorf("podfitter is installed in another namespace: pass --system-namespace %s", service.Namespace)
		}
	}
	return nil
}

func (u *Uninstaller) stopManagers(ctx context.Context) error {
	// One write both frees pod creation and tells the managers not to repair it.
	order := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}},"webhooks":null}`, install.UninstallingAnnotation)
	configuration := &admissionv1.MutatingWebhookConfiguration{Name: install.Name}
	if err := u.Client.Patch(ctx, configuration, client.RawPatch(types.MergePatchType, order)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("emptying MutatingWebhookConfiguration %s: %w", install.Name, err)
	} else if err == nil {
		fmt.Fprintln(u.Out, "Stopped intercepting pods")
	}

	if u.Features.PolicyEndpoints {
		if err := u.stopEnforcers(ctx); err != nil {
			return err
		}
	}
	if u.Features.Work {
		if err := u.stopDeployment(ctx, install.ApplierName, "work"); err != nil {
			return err
		}
	}
	return u.stopDeployment(ctx, install.Name, "manager")
}

// stopEnforcers deletes their DaemonSet, which is what tells them to take their rules with them.
func (u *Uninstaller) stopEnforcers(ctx context.Context) error {
	if _, err := u.delete(ctx, "DaemonSet", &appsv1.DaemonSet{ObjectMeta: u.inSystemNamespace(install.EnforcerName)}); err != nil {
		return err
	}
	return u.awaitPodsEnded(ctx, install.EnforcerComponent)
}

func (u *Uninstaller) stopDeployment(ctx context.Context, name, component string) error {
	deployment := &appsv1.Deployment{ObjectMeta: u.inSystemNamespace(name)}
	toZero := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))
	err := u.Client.SubResource("scale").Patch(ctx, deployment, toZero, client.WithSubResourceBody(&autoscalingv1.Scale{}))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("scaling down Deployment %s/%s: %w", u.SystemNamespace, name, err)
	} else if err == nil {
		fmt.Fprintf(u.Out, "Scaled Deployment %s/%s to zero; waiting for its pods to end\n", u.SystemNamespace, name)
	}
	return u.awaitPodsEnded(ctx, component)
}

func (u *Uninstaller) awaitPodsEnded(ctx context.Context, component string) error {
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var pods corev1.PodList
		err := u.Client.List(ctx, &pods, client.InNamespace(u.SystemNamespace),
			client.MatchingLabels{"app.kubernetes.io/name": install.Name, "app.kubernetes.io/component": component})
		return !slices.ContainsFunc(pods.Items, mayBeRunning), err
	})
	if err != nil {
		return fmt.Errorf("waiting for podfitter's pods in %s to end: %w", u.SystemNamespace, err)
	}
	return nil
}

// mayBeRunning does not count a pod whose grace period is over, as one on a lost node never goes away.
func mayBeRunning(pod corev1.Pod) bool {
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !finished && (pod.DeletionTimestamp == nil || time.Now().Before(pod.DeletionTimestamp.Time))
}

// sweep returns how many leftovers it found. One failure does not keep it from the rest.
func (u *Uninstaller) sweep(ctx context.Context) (int, error) {
	objects, objectsErr := u.deleteObjects(ctx)
	finalizers, finalizersErr := u.clearFinalizers(ctx)
	works, worksErr := u.releaseWorks(ctx)
	return objects + finalizers + works, errors.Join(objectsErr, finalizersErr, worksErr)
}

func (u *Uninstaller) inSystemNamespace(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: u.SystemNamespace, Name: name}
}
