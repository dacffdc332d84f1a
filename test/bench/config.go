package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const (
	perNamespace  = 100 // Deployments
	perDeployment = 5   // pods, and Secrets
	changes       = 5
	// settleTime is how long a program has been idle when its memory is read.
	settleTime = 15 * time.Second
)

func configNamespace(deployment int) string {
	return fmt.Sprintf("team-%d", deployment/perNamespace)
}
func serviceName(deployment int) string   { return fmt.Sprintf("service-%d", deployment) }
func secretName(deployment, n int) string { return fmt.Sprintf("service-%d-%d", deployment, n) }

// benchConfig measures memory, start-up and the reaction to a change, in a cluster full of opted-in workloads.
func benchConfig(ctx context.Context, o options) error {
	cluster, err := controlplane.Start(ctx, controlplane.Options{Kubelet: true})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	manager, err := cluster.StartManager(ctx, managerOptions(o, nil))
	if err != nil {
		return err
	}
	progress("Creating %d Deployments, %d pods and as many Secrets of %d bytes", o.deployments, o.deployments*perDeployment, o.secretBytes)
	if err := fill(ctx, cluster, o); err != nil {
		return err
	}
	if _, err := showMemory(ctx, "podfitter, having admitted them all", process(manager.PID())); err != nil {
		return err
	}

	if err := manager.Stop(); err != nil {
		return err
	}
	started := time.Now()
	if err := manager.Start(ctx); err != nil {
		return err
	}
	fmt.Printf("podfitter is ready %.1f s after a restart\n", time.Since(started).Seconds())
	own, err := showMemory(ctx, "podfitter, restarted", process(manager.PID()))
	if err != nil {
		return err
	}
	if err := showReaction(ctx, cluster, o); err != nil {
		return err
	}
	if err := showCommands(ctx, cluster); err != nil {
		return err
	}
	manager.Kill()
	peers, err := peerMemory(ctx, cluster, o)
	if err == nil && o.operator != "" && o.reloader != "" {
		fmt.Printf("the two together hold %.1f times podfitter's memory\n", peers/own)
	}
	return err
}

func fill(ctx context.Context, cluster *controlplane.ControlPlane, o options) error {
	var config, deployments []client.Object
	for i := range o.deployments {
		namespace, name := configNamespace(i), serviceName(i)
		if i%perNamespace == 0 {
			if err := cluster.CreateNamespace(ctx, namespace); err != nil {
				return err
			}
			config = append(config, fixture.Secret(namespace, fixture.ServiceSecret, "password"), fixture.ConfigMap(namespace, fixture.ServiceConfigMap, "value"))
		}
		if i%10 == 0 {
			config = append(config, fixture.Proxy(namespace, name, "Deployment", name))
		}
		for n := range perDeployment {
			config = append(config, fixture.Secret(namespace, secretName(i, n), strings.Repeat(rand.Text()[:16], o.secretBytes/16)))
		}
		deployment := fixture.Service(namespace, name, perDeployment, 1)
		deployment.Annotations = map[string]string{"reloader.stakater.com/auto": "true"}
		fixture.MountSecret(&deployment.Spec.Template.Spec, secretName(i, 0))
		deployments = append(deployments, deployment)
	}
	if err := createAll(ctx, cluster, config...); err != nil {
		return err
	}
	if err := createAll(ctx, cluster, deployments...); err != nil {
		return err
	}
	return until(ctx, 5*time.Second, func() (bool, error) {
		var list appsv1.DeploymentList
		err := cluster.Client.List(ctx, &list)
		return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas < perDeployment }), err
	})
}

func showMemory(ctx context.Context, title string, p process) (float64, error) {
	if err := p.waitIdle(ctx); err != nil {
		return 0, err
	}
	time.Sleep(settleTime)
	memory, err := p.anonymousMiB()
	peak, peakErr := p.peakMiB()
	fmt.Printf("%s: %.1f MiB; at most %.0f MiB with its binary\n", title, memory, peak)
	return memory, errors.Join(err, peakErr)
}

func changeSecret(ctx context.Context, cluster *controlplane.ControlPlane, deployment, n int) error {
	change := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"stringData":{"key":%q}}`, rand.Text()))
	return cluster.Client.Patch(ctx, fixture.Secret(configNamespace(deployment), secretName(deployment, n), ""), change)
}

func showReaction(ctx context.Context, cluster *controlplane.ControlPlane, o options) error {
	since := time.Now()
	for i := range changes {
		if err := changeSecret(ctx, cluster, i%o.deployments, 1); err != nil {
			return err
		}
	}
	time.Sleep(3 * time.Second)
	calls, err := cluster.APICalls(since)
	if err != nil {
		return err
	}
	fmt.Printf("API calls for %d changes to unused Secrets: %d\n", changes, len(calls))

	var slowest time.Duration
	for i := range min(changes, o.deployments) {
		since = time.Now()
		if err := changeSecret(ctx, cluster, i, 0); err != nil {
			return err
		}
		err := until(ctx, 20*time.Millisecond, func() (bool, error) {
			deployment, err := cluster.Clientset.AppsV1().Deployments(configNamespace(i)).Get(ctx, serviceName(i), metav1.GetOptions{})
			return err == nil && deployment.Spec.Template.Annotations[workload.TriggerAnnotation] != "", err
		})
		if err != nil {
			return err
		}
		slowest = max(slowest, time.Since(since))
	}
	fmt.Printf("slowest of %d rollouts started %.2f s after its change\n", changes, slowest.Seconds())
	return nil
}

func showCommands(ctx context.Context, cluster *controlplane.ControlPlane) error {
	for _, args := range [][]string{{"status", "-A"}, {"explain", "deployment/" + serviceName(0), "-n", configNamespace(0)}} {
		result, err := timeCommand(ctx, io.Discard, append(args, "--kubeconfig", cluster.Kubeconfig)...)
		if err != nil {
			return err
		}
		fmt.Printf("podfitter %s takes %.2f s, and at most %.0f MiB\n", args[0], result.took.Seconds(), result.peakMiB)
	}
	return nil
}

func peerMemory(ctx context.Context, cluster *controlplane.ControlPlane, o options) (total float64, err error) {
	for _, command := range [][]string{{o.reloader}, operatorCommand(o.operator)} {
		if command[0] == "" {
			continue
		}
		p, stop, err := launch(ctx, cluster.Kubeconfig, command...)
		if err != nil {
			return 0, err
		}
		time.Sleep(settleTime) // Neither says when it has read the cluster.
		memory, err := showMemory(ctx, command[0], p)
		stop()
		if err != nil {
			return 0, err
		}
		total += memory
	}
	return total, nil
}
