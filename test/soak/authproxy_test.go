//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudsqlv1 "github.com/podfitter/podfitter/api/cloudsql/v1"
	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/test/fixture"
)

var noPodWithoutProxy = required("No pod without its proxy while registered")

// everyPod names a resource that selects all pods of the namespace, from start to end.
const everyPod = "every-pod"

type authProxy struct {
	// unproxied counts, by workload, the pods that were admitted unseen.
	mu        sync.Mutex
	unproxied map[string]int
}

// serves says whether the pod has a proxy for the instance that fixture.Proxy names after a resource.
func serves(pod *corev1.Pod, instance string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(container corev1.Container) bool {
		return strings.Contains(fmt.Sprint(container.Args, container.Env), "project:region:"+instance)
	})
}

func hasProxy(pod *corev1.Pod) error {
	if !serves(pod, everyPod) {
		return fmt.Errorf("pod %s has no proxy", pod.Name)
	}
	return nil
}

func (a *authProxy) setUp(r *run, namespace string) error {
	e := &episode{run: r, namespace: namespace}
	proxy := fixture.ProxyByLabel(namespace, everyPod, "Pod", "")
	proxy.Spec.WorkloadSelector.Selector.MatchLabels = nil
	proxy.Spec.Instances[0].HostEnvName, proxy.Spec.Instances[0].PortEnvName = "", "SHARED_PORT"
	if err := e.create(proxy); err != nil {
		return err
	}
	// The guarantee starts when the resource is reported up to date.
	err := r.eventually(func() error {
		if err := e.get(everyPod, proxy); err != nil || meta.IsStatusConditionTrue(proxy.Status.Conditions, podfitterv1.ConditionUpToDate) {
			return err
		}
		return fmt.Errorf("the resource is not up to date: %v", proxy.Status.Conditions)
	})

	a.unproxied = map[string]int{}
	r.background = append(r.background, func() { admitOne(e) })
	r.slips = append(r.slips, slipPods(r, namespace))
	return errors.Join(err, r.record(&cloudsqlv1.AuthProxyWorkload{}), watch(r, &corev1.Pod{}, func(pod *corev1.Pod, isNew bool) {
		if isNew && pod.Namespace == namespace {
			r.ledger.did("pods born where a proxy is due")
			if !judgeProxy(r, pod, birthOf(pod)) {
				a.mu.Lock()
				defer a.mu.Unlock()
				a.unproxied[pod.Labels[fixture.AppLabel]]++
			}
		}
	}))
}

func judgeProxy(r *run, pod *corev1.Pod, born period) bool {
	o := outcome{period: born, requirement: noPodWithoutProxy, excuses: []excuse{unregistered}}
	if err := hasProxy(pod); err != nil {
		o.problem = err.Error()
	}
	r.admissions.add(o)
	return o.problem == ""
}

// admitOne keeps admission busy at every moment of a fault. A dry run spares the rest of the cluster.
func admitOne(e *episode) {
	pod, began := fixture.Pod(e.namespace, "probe"), time.Now()
	err := e.Client.Create(e.ctx, pod, client.DryRunAll)
	if e.admissions.observe(began, err); err == nil {
		e.admissions.add(outcome{requirement: noRefusal})
		judgeProxy(e.run, pod, period{began, time.Now()})
	}
	time.Sleep(50 * time.Millisecond)
}

func slipPods(r *run, namespace string) func() (func() error, error) {
	serial := 0
	return func() (func() error, error) {
		serial++
		e := &episode{run: r, namespace: namespace, name: fmt.Sprint("slipped-", serial)}
		deployment := fixture.Deployment(namespace, e.name, 1)
		s := &subject{episode: e, deployment: e.name, fits: hasProxy}
		slipped := func() error {
			return e.eventually(func() error {
				var list corev1.PodList
				err := e.Client.List(e.ctx, &list, client.InNamespace(namespace), client.MatchingLabels{fixture.AppLabel: e.name})
				if s.pods = list.Items; err == nil && len(s.pods) == 0 {
					return errors.New("no pod got through")
				}
				return err
			})
		}
		if err := inTurn(func() error { return e.create(deployment) }, slipped); err != nil {
			return nil, err
		}
		return func() error { return errors.Join(s.settle(s.pods), e.cleanUp()) }, nil
	}
}

// churn gives a running Deployment a second proxy, changes it, and takes it away.
func (a *authProxy) churn(e *episode) error {
	proxy := fixture.Proxy(e.namespace, e.name, "Deployment", e.name)
	if e.OneIn(2) {
		proxy = fixture.ProxyByLabel(e.namespace, e.name, "Deployment", e.name)
	}
	instance := ""
	s := &subject{episode: e, deployment: e.name}
	s.fits = func(pod *corev1.Pod) error {
		if instance == "" && len(pod.Spec.InitContainers) > 1 || instance != "" && !serves(pod, instance) {
			return fmt.Errorf("pod %s has not just the proxies for %q and %q", pod.Name, everyPod, instance)
		}
		return hasProxy(pod)
	}
	unnoticed := e.admissions.count(unwatched)
	s.excused = func() int {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.unproxied[e.name] + e.admissions.count(unwatched) - unnoticed
	}
	return inTurn(
		func() error { return e.create(fixture.Deployment(e.namespace, e.name, int32(1+e.IntN(3)))) },
		func() error { return s.settle(nil) },
		s.rolls("proxy resources created", func() error {
			instance = e.name
			return e.create(proxy)
		}),
		func() error {
			return e.inAnyOrder(
				s.losesPod(),
				s.stays("proxy resources relabelled", func() error { return e.patch(proxy, `{"metadata":{"labels":{"team":"other"}}}`) }),
				s.rolls("proxy resources changed", func() error {
					instance = "moved"
					return e.patch(proxy, `{"spec":{"instances":[{"connectionString":"project:region:moved","portEnvName":"DB_PORT"}]}}`)
				}),
			)
		},
		func() error {
			// The others go together with their Deployment.
			if e.OneIn(2) {
				return nil
			}
			return s.rolls("proxy resources deleted", func() error {
				instance = ""
				return e.delete(proxy)
			})()
		},
	)
}
