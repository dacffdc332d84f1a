package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/reconcilers/registration"
)

const requestTimeout = 30 * time.Second

// newClient returns a client without a cache, for one-off requests.
func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	return client.NewWithWatch(config, client.Options{Scheme: scheme, FieldOwner: install.Name})
}

// prepareCluster checks what the manager depends on and, outside the cluster, does what the chart would have.
func prepareCluster(ctx context.Context, config *rest.Config, o *managerOptions, registering registration.Options) error {
	c, err := newClient(config)
	if err != nil {
		return err
	}
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := c.Get(ctx, client.ObjectKey{Name: install.Name}, &configuration); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading from the API server at %s: %w", config.Host, err)
	}
	if metav1.HasAnnotation(configuration.ObjectMeta, install.UninstallingAnnotation) {
		return fmt.Errorf("%s is being uninstalled: if that was interrupted, run `podfitter uninstall` again before installing", install.Name)
	}
	if proxies := registering.Catalog.Kinds; o.features.AuthProxy {
		err = checkCRD(c.RESTMapper(), proxies[0].Kind, proxies[1].Kind)
	}
	if o.features.Agent {
		err = errors.Join(err, checkCRD(c.RESTMapper(), agentKind))
	}
	if err != nil {
		return err
	}
	if o.webhookURL == "" {
		return nil
	}

	namespace := &corev1.Namespace{Name: o.scope.SystemNamespace}
	if err = c.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(c.Create(ctx, namespace))
	}
	if err != nil {
		return fmt.Errorf("creating namespace %s: %w", o.scope.SystemNamespace, err)
	}
	if len(registering.Kinds) == 0 {
		leftover := &admissionv1.ValidatingWebhookConfiguration{Name: install.Name}
		if err := c.Delete(ctx, leftover); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the validators of features that are off: %w", err)
		}
	}
	if o.certificate.Source == serving.CertManager {
		return serving.RequestCertificate(ctx, c, o.scope.SystemNamespace, o.certificate.Hosts)
	}
	return nil
}

// checkCRD passes if the cluster serves the kind, or one of the alternatives.
func checkCRD(mapper meta.RESTMapper, kind install.Kind, alternatives ...install.Kind) error {
	// A CRD that was applied a moment ago is not served yet.
	err := retry.OnError(wait.Backoff{Steps: 8, Duration: 250 * time.Millisecond}, meta.IsNoMatchError, func() (err error) {
		for _, candidate := range append(alternatives, kind) {
			if _, err = mapper.RESTMapping(candidate.GroupKind(), candidate.Version); !meta.IsNoMatchError(err) {
				break
			}
		}
		return err
	})
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the CRD %s (%s) is not installed: run `podfitter crds %[1]s | kubectl apply --server-side -f -`, or leave its feature out of --features",
			kind.CRD(), kind.Version)
	}
	return err
}
