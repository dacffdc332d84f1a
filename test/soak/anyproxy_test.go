//go:build soak

package soak

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	podfitterv1 "github.com/podfitter/podfitter/api/podfitter/v1alpha1"
	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/test/fixture"
)

// anyProxy opens and closes its namespace all the time, so a pod may pass while podfitter is away.
type anyProxy struct{}

func (anyProxy) setUp(r *run, _ string) error { return r.record(&podfitterv1.AuthProxy{}) }

// churn gives a Deployment that has not opted in a proxy with a Secret, and changes that.
func (anyProxy) churn(e *episode) error {
	secret, proxy := fixture.Secret(e.namespace, e.name, plant()), fixture.AuthProxy(e.namespace, e.name, "Deployment", e.name)
	proxy.Spec.Container.Env = []corev1.EnvVar{fixture.FromSecret("COOKIE", e.name, "key")}
	proxies, reverts := 0, e.admissions.count(unregistered)
	s := &subject{episode: e, deployment: e.name}
	s.fits = func(pod *corev1.Pod) error {
		if stamped := strings.Count(pod.Annotations[confighash.StampAnnotation], "="); len(pod.Spec.InitContainers) != proxies || stamped != proxies {
			return fmt.Errorf("pod %s has %d proxies and %d stamped objects, not %d", pod.Name, len(pod.Spec.InitContainers), stamped, proxies)
		}
		return nil
	}
	s.excused = func() int { return e.admissions.count(unregistered) - reverts }
	return inTurn(
		func() error { return e.create(secret, fixture.Deployment(e.namespace, e.name, int32(1+e.IntN(3)))) },
		func() error { return s.settle(nil) },
		s.rolls("proxy resources created", func() error {
			proxies = 1
			return e.create(proxy)
		}),
		func() error {
			return e.inAnyOrder(
				s.rolls("Secrets changed", func() error { return e.patch(secret, `{"stringData":{"key":%q}}`, plant()) }),
				s.stays("unused keys changed", func() error { return e.patch(secret, `{"stringData":{"unused":%q}}`, plant()) }),
			)
		},
	)
}
