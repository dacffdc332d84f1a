package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

const podsPerRound = 200

// creator makes pods in one cluster, one at a time, as a ReplicaSet's controller would.
type creator struct {
	cluster *controlplane.ControlPlane
	pod     corev1.Pod
	// sidecars is how many each pod must come out with.
	sidecars int
	times    fixture.Latencies
}

// benchCreation measures what a user feels: a pod's creation through the API server.
func benchCreation(ctx context.Context, o options) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Creating a pod, median and p99\tno webhook\tpodfitter\toperator")
	for _, s := range []scenario{{title: "100 resources", resources: 100, containers: 2}, {title: "1,000 resources", resources: 1000, containers: 2}} {
		progress("Measuring pod creation: %s", s.title)
		creators, err := s.create(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
		fmt.Fprint(table, s.title)
		for _, c := range creators {
			fmt.Fprintf(table, "\t%.2f ms, %.1f ms", c.times.Percentile(50).Seconds()*1000, c.times.Percentile(99).Seconds()*1000)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

func (s scenario) create(ctx context.Context, o options) (creators []*creator, err error) {
	c := &contest{scenario: s, options: o}
	defer c.stop()
	webhooks := []func(context.Context, *controlplane.ControlPlane) (process, error){nil, c.registerPodfitter}
	if o.operator != "" {
		webhooks = append(webhooks, c.registerOperator)
	}
	for _, register := range webhooks {
		cluster, taken, err := c.startCluster(ctx)
		if err != nil {
			return nil, err
		}
		each := &creator{cluster: cluster}
		if err := json.Unmarshal(taken.pods[0], &each.pod); err != nil {
			return nil, err
		}
		// Its ReplicaSet must not count it, or it would delete it.
		each.pod.Labels, each.pod.ManagedFields, each.pod.OwnerReferences[0].Controller = map[string]string{"benchmark": "true"}, nil, nil
		if register != nil {
			each.sidecars = 1
			server, err := register(ctx, cluster)
			if err == nil {
				err = until(ctx, time.Second, func() (bool, error) { return each.one(ctx) == nil, nil })
			}
			if err = errors.Join(err, server.waitIdle(ctx)); err != nil {
				return nil, err
			}
		}
		each.times, creators = nil, append(creators, each)
	}
	for range o.rounds {
		for _, each := range creators {
			if err := each.round(ctx); err != nil {
				return nil, err
			}
		}
	}
	return creators, nil
}

func (c *contest) registerPodfitter(ctx context.Context, cluster *controlplane.ControlPlane) (process, error) {
	manager, err := cluster.StartManager(ctx, managerOptions(c.options, nil))
	if err != nil {
		return 0, err
	}
	return process(manager.PID()), nil
}

func (c *contest) registerOperator(ctx context.Context, cluster *controlplane.ControlPlane) (process, error) {
	p, stop, err := launch(ctx, cluster.Kubeconfig, operatorCommand(c.operator)...)
	if err != nil {
		return 0, err
	}
	c.stops = append(c.stops, stop)
	return p, cluster.Client.Create(ctx, &admissionv1.MutatingWebhookConfiguration{
		Name: "operator",
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:         "pods.cloudsql.cloud.google.com",
			ClientConfig: admissionv1.WebhookClientConfig{URL: new("https://" + operatorAddress + install.PodWebhookPath), CABundle: peerCertificate},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				APIGroups:  []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
			}},
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	})
}

func (c *creator) one(ctx context.Context) error {
	pod, started := c.pod.DeepCopy(), time.Now()
	err := c.cluster.Client.Create(ctx, pod)
	c.times = append(c.times, time.Since(started))
	if err == nil && len(pod.Spec.InitContainers) != c.sidecars {
		err = fmt.Errorf("a pod has %d sidecars instead of %d", len(pod.Spec.InitContainers), c.sidecars)
	}
	return err
}

func (c *creator) round(ctx context.Context) error {
	for range podsPerRound {
		if err := c.one(ctx); err != nil {
			return err
		}
	}
	err := c.cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(c.pod.Namespace), client.MatchingLabels(c.pod.Labels))
	time.Sleep(roundLength) // for controllers to digest that
	return err
}
