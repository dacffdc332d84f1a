//go:build soak

package soak

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/test/fixture"
)

type configHash struct{}

// isStamped holds each change back until every pod has a baseline, before which podfitter promises nothing.
func isStamped(pod *corev1.Pod) error {
	if pod.Annotations[confighash.StampAnnotation] == "" {
		return fmt.Errorf("pod %s has no stamp", pod.Name)
	}
	return nil
}

// setUp watches for calls that failed. The namespace is open, so they show only as pods without a stamp.
func (configHash) setUp(r *run, namespace string) error {
	return watch(r, &corev1.Pod{}, func(pod *corev1.Pod, isNew bool) {
		if !isNew || pod.Namespace != namespace {
			return
		}
		o := outcome{period: birthOf(pod), requirement: noRefusal, excuses: []excuse{outage, unregistered}}
		if err := isStamped(pod); err != nil {
			o.problem = err.Error()
		}
		r.admissions.add(o)
	})
}

func (configHash) churn(e *episode) error {
	secret, settings := fixture.Secret(e.namespace, e.name, plant()), fixture.ConfigMap(e.namespace, e.name, "first")
	deployment := fixture.Deployment(e.namespace, e.name, int32(1+e.IntN(3)))
	deployment.Annotations = map[string]string{confighash.OptInAnnotation: "true"}
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Env = []corev1.EnvVar{fixture.FromSecret("PASSWORD", e.name, "key")}
	container.EnvFrom = []corev1.EnvFromSource{fixture.AllOfConfigMap(e.name, false)}

	s := &subject{episode: e, deployment: e.name}
	// A stamp lacks an object that its replica had yet to see, until the leader adds it.
	s.fits = func(pod *corev1.Pod) error {
		if strings.Count(pod.Annotations[confighash.StampAnnotation], "=") != 2 {
			return fmt.Errorf("the stamp of pod %s does not cover both objects", pod.Name)
		}
		return nil
	}
	return inTurn(
		func() error { return e.create(secret, settings, deployment) },
		func() error { return s.settle(nil) },
		func() error {
			return e.inAnyOrder(
				s.rolls("Secrets changed", func() error { return e.patch(secret, `{"stringData":{"key":%q}}`, plant()) }),
				s.rolls("ConfigMaps changed", func() error { return e.patch(settings, `{"data":{"added":"second"}}`) }),
				s.stays("unused keys changed", func() error { return e.patch(secret, `{"stringData":{"unused":%q}}`, plant()) }),
				s.stays("Deployments scaled", func() error { return e.patch(deployment, `{"spec":{"replicas":%d}}`, 1+e.IntN(4)) }),
				s.losesPod(),
			)
		},
	)
}
