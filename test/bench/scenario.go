package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// scenario is one namespace of proxy resources, each for a Deployment of its own.
type scenario struct {
	title      string
	resources  int
	byLabel    bool
	containers int
	// namespaces spreads the resources that select nothing over this many more.
	namespaces int
	// owners gives each pod this many more owners, each a ReplicaSet.
	owners int
	// stamped also measures the same pods with config hashes on.
	stamped bool
}

var scenarios = []scenario{
	{title: "1 resource", resources: 1, containers: 2, stamped: true},
	{title: "100 resources", resources: 100, containers: 2},
	{title: "1,000 resources", resources: 1000, containers: 2},
	{title: "1,000 label selectors", resources: 1000, byLabel: true, containers: 2},
	{title: "1,000 resources in 500 namespaces", resources: 1000, namespaces: 500, containers: 2},
	{title: "100 resources, 20 owners", resources: 100, owners: 18, containers: 2},
	{title: "1 resource, large pod", resources: 1, containers: 30, stamped: true},
}

// The load takes turns among the pods of this many Deployments.
const maxLiveDeployments = 20

// sample holds pods as they were on their way in, and their reviews.
type sample struct {
	pods, reviews [][]byte
}

// populate creates the Deployments first, to take from each a pod that the real
// ReplicaSet controller made and nothing has injected.
func (s scenario) populate(ctx context.Context, cluster *controlplane.ControlPlane, namespace string, optIn bool) (sample, error) {
	if err := cluster.CreateNamespace(ctx, namespace); err != nil {
		return sample{}, err
	}
	live := min(s.resources, maxLiveDeployments)
	workloads := []client.Object{fixture.Secret(namespace, fixture.ServiceSecret, "password"), fixture.ConfigMap(namespace, fixture.ServiceConfigMap, "value")}
	var proxies []client.Object
	for i := range s.resources {
		name := fmt.Sprintf("service-%d", i)
		if i < live {
			deployment := fixture.Service(namespace, name, 1, s.containers)
			deployment.Annotations = map[string]string{confighash.OptInAnnotation: fmt.Sprint(optIn)}
			workloads = append(workloads, deployment)
		}
		proxy := fixture.Proxy(namespace, name, "Deployment", name)
		if s.byLabel {
			proxy = fixture.ProxyByLabel(namespace, name, "Deployment", name)
		}
		if s.namespaces > 0 && i >= live {
			proxy.Namespace = fmt.Sprintf("%s-%d", namespace, i%s.namespaces)
			if err := cluster.Client.Create(ctx, &corev1.Namespace{Name: proxy.Namespace}); client.IgnoreAlreadyExists(err) != nil {
				return sample{}, err
			}
		}
		proxy.Spec.AuthProxyContainer.RolloutStrategy = podfitterv1.RolloutNone
		proxies = append(proxies, proxy)
	}
	if err := createAll(ctx, cluster, workloads...); err != nil {
		return sample{}, err
	}
	var pods corev1.PodList
	err := until(ctx, roundLength/10, func() (bool, error) {
		err := cluster.Client.List(ctx, &pods, client.InNamespace(namespace))
		return len(pods.Items) == live, err
	})
	if err != nil {
		return sample{}, err
	}
	var owners []metav1.OwnerReference
	for i := range s.owners {
		owner := fixture.ReplicaSet(namespace, fmt.Sprintf("owner-%d", i), 0)
		if err := cluster.Client.Create(ctx, owner); err != nil {
			return sample{}, err
		}
		owners = append(owners, metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: owner.Name, UID: owner.UID})
	}
	var taken sample
	for _, pod := range pods.Items {
		pod.Name, pod.UID, pod.ResourceVersion, pod.CreationTimestamp, pod.Status = "", "", "", metav1.Time{}, corev1.PodStatus{}
		pod.OwnerReferences = append(pod.OwnerReferences, owners...)
		delete(pod.Annotations, confighash.StampAnnotation)
		encoded := fixture.PodJSON(&pod)
		taken.pods, taken.reviews = append(taken.pods, encoded), append(taken.reviews, fixture.Review(namespace, encoded))
	}
	return taken, createAll(ctx, cluster, proxies...)
}
