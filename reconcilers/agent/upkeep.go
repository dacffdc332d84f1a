package agent

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/elasticagent"
	"github.com/podfitter/podfitter/internal/write"
)

// upkeep follows a pass that stopped short of the workload. Certificates expire whether or
// not Kibana answers, so those that the running pods mount are still renewed and rotated.
func (p *pass) upkeep(ctx context.Context, cause error) {
	var err error
	for _, kind := range workloadKinds {
		if running := p.owned(p.agent, kind); running != nil && err == nil {
			err = p.keepRunning(ctx, running)
		}
	}
	if err != nil && err.Error() != cause.Error() {
		p.adviseOfUpkeep(err)
	}
}

func (p *pass) adviseOfUpkeep(err error) {
	switch {
	case err == nil || errors.Is(err, errNoNews):
	case apierrors.IsConflict(err):
		p.lookAgain(lagRetry)
	default:
		p.lookAgain(pollInterval)
		p.advise("the running pods' certificates cannot be renewed: %v", err)
	}
}

// keepRunning does nothing if the spec has moved on to settings that take another pod template.
func (p *pass) keepRunning(ctx context.Context, running client.Object) error {
	keep := p.keepClientTLS
	if p.agent.IsServer() {
		keep = p.keepServerTLS
	}
	kept, err := keep(ctx, &templateOf(running).Spec)
	if !kept || p.Scope.Serves(p.agent.Namespace) {
		return err
	}
	if stampErr := p.restamp(ctx, running); stampErr != nil {
		return stampErr
	}
	return err
}

func (p *pass) keepServerTLS(ctx context.Context, pod *corev1.PodSpec) (kept bool, err error) {
	service, exists := p.owned(p.agent, serviceKind).(*corev1.Service)
	if !exists || !p.agent.ServesTLS() || !p.agent.ServingMount().In(pod) || p.agent.ClientTrustMount().In(pod) != p.agent.AuthenticatesClients() {
		return false, nil
	}
	if !p.written[elasticagent.ServingSecret] {
		if err := p.keepCertificate(ctx, service, keptTemplate); err != nil {
			return false, err
		}
	}
	p.inputs.Server.ClientCertificate = p.agent.AuthenticatesClients()
	return true, p.keepClientAuthenticationOnce(ctx)
}

func (p *pass) keepClientTLS(ctx context.Context, pod *corev1.PodSpec) (kept bool, err error) {
	server := p.inputs.Server
	if !p.agent.PointsAt(pod, server) {
		return false, nil
	}
	if len(server.Roots) > 0 {
		if _, err := p.putSecret(ctx, elasticagent.ServerRootsSecret, map[string][]byte{elasticagent.RootsKey: server.Roots.PEM()}); err != nil {
			return false, err
		}
	}
	if !p.agent.ClientMount().In(pod) {
		return true, nil
	}
	return true, p.keepClientAuthenticationOnce(ctx)
}

func (p *pass) keepClientAuthenticationOnce(ctx context.Context) error {
	if p.written[elasticagent.ClientSecret] {
		return nil
	}
	return p.keepClientAuthentication(ctx)
}

// restamp is stampTemplate for the template that is running.
func (p *pass) restamp(ctx context.Context, running client.Object) error {
	if err := p.awaitOwnWrites(ctx); err != nil {
		return err
	}
	stamped := running.DeepCopyObject().(client.Object)
	if err := p.stampTemplate(templateOf(stamped)); err != nil {
		return err
	}
	if templateOf(stamped).Annotations[confighash.StampAnnotation] == templateOf(running).Annotations[confighash.StampAnnotation] {
		return nil
	}
	if err := p.client.Patch(ctx, stamped, write.Since(running)); err != nil {
		return fmt.Errorf("rolling %s: %w", running.GetName(), err)
	}
	return nil
}

func templateOf(running client.Object) *corev1.PodTemplateSpec {
	switch w := running.(type) {
	case *appsv1.DaemonSet:
		return &w.Spec.Template
	case *appsv1.StatefulSet:
		return &w.Spec.Template
	}
	return &running.(*appsv1.Deployment).Spec.Template
}
