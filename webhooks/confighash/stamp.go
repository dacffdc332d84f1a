// Package confighash stamps each pod that follows its config with the config that it is born with.
package confighash

import (
	"context"
	"errors"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/webhooks"
)

// Stamper must run after every mutator that adds containers or volumes.
type Stamper struct {
	*confighash.Stamper
}

// Mutate implements webhooks.Mutator. It never denies: a pod without a stamp is given a baseline later.
func (s Stamper) Mutate(ctx context.Context, admission *webhooks.Admission) error {
	if err := s.stamp(ctx, admission); err != nil {
		admission.Degrade("podfitter did not record the pod's config: " + err.Error())
	}
	return nil
}

func (s Stamper) stamp(ctx context.Context, admission *webhooks.Admission) error {
	manager, err := admission.Manager(ctx)
	var optIn *confighash.OptIn
	if manager != nil {
		optIn = manager.OptIn
	}
	if err != nil || !optIn.Active() && len(admission.ProxyConfig) == 0 {
		return err
	}
	stamp, err := s.Stamp(admission.Namespace, optIn, confighash.RefsOf(&admission.Pod.Spec), admission.ProxyConfig...)
	if err != nil {
		return err
	}
	value := stamp.String()
	size := len(confighash.StampAnnotation) + len(value)
	for key, other := range admission.Pod.Metadata.Annotations {
		if key != confighash.StampAnnotation {
			size += len(key) + len(other)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return errors.New("its annotations have no room for the stamp")
	}
	admission.SetAnnotation(confighash.StampAnnotation, value)
	return nil
}
