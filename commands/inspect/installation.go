package inspect

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/reconcilers/registration"
)

// installation is how podfitter is set up.
type installation struct {
	Settings
	// settingsKnown is false for a manager outside the cluster, and for a user who may not read its Deployment.
	settingsKnown, configKnown bool
	deployments                []deployment
	manager, service           presence

	webhooks, validators presence
	mutating             admissionv1.MutatingWebhookConfiguration
	registered           registration.Registration
}

// deployment runs the manager or the Work applier. Its Lease has the same name.
type deployment struct {
	*appsv1.Deployment
	elects bool
}

// viaService is false for a manager outside the cluster.
func (i *installation) viaService() bool {
	return i.registered.Target != nil && i.registered.Target.Service != nil
}

func (s *snapshot) readInstallation(ctx context.Context) error {
	s.installation = &installation{}
	if err := s.readRegistration(ctx); err != nil {
		return fmt.Errorf("reading from the API server: %w", err)
	}
	namespace := s.SystemNamespace
	if s.viaService() {
		var err error
		namespace = s.registered.Target.Service.Namespace
		if s.service, err = s.get(ctx, namespace, s.registered.Target.Service.Name, &corev1.Service{}); err != nil {
			return err
		}
	}

	// Later flags win, so the manager's come last.
	var args []string
	var features install.Features
	for _, name := range []string{install.ApplierName, install.Name} {
		stored := &appsv1.Deployment{}
		state, err := s.get(ctx, namespace, name, stored)
		if err != nil {
			return err
		}
		s.manager = state
		for _, container := range stored.Spec.Template.Spec.Containers {
			if !slices.Contains(container.Args, "manager") {
				continue
			}
			own, err := s.ParseSettings(container.Args)
			if err != nil {
				return fmt.Errorf("reading the arguments of Deployment %s/%s: %w", namespace, name, err)
			}
			_ = features.Set(features.String() + "," + own.Features.String()) // Both are valid.
			args, s.deployments = append(args, container.Args...), append(s.deployments, deployment{stored, own.LeaderElect})
		}
	}
	if s.settingsKnown = len(s.deployments) > 0; !s.settingsKnown {
		features = install.AllFeatures()
		s.notes = append(s.notes, "There is no Deployment of podfitter in "+namespace+" that you can read, so every feature is assumed on, with its defaults")
	}
	var err error
	s.Settings, err = s.ParseSettings(append(args, "--features="+features.String(), "--system-namespace="+namespace))
	return err
}
