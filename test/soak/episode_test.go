//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// episode is the life of a few objects. Its writes are repeated until they succeed, as a controller's would be.
type episode struct {
	*run
	fixture.Random
	// name is unique in the namespace.
	namespace, name string
	created         []client.Object
}

func (e *episode) explain(err error) error {
	if err != nil {
		return fmt.Errorf("%s/%s: %w", e.namespace, e.name, err)
	}
	return nil
}

func (e *episode) write(call func() error) error {
	return e.eventually(func() error {
		began := time.Now()
		err := call()
		e.admissions.observe(began, err)
		return err
	})
}

// create leaves the objects as they were given.
func (e *episode) create(objects ...client.Object) error {
	for _, object := range objects {
		e.created = append(e.created, object)
		err := e.write(func() error {
			// The reply to an earlier try may have been lost.
			return client.IgnoreAlreadyExists(e.Client.Create(e.ctx, object.DeepCopyObject().(client.Object)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *episode) patch(object client.Object, format string, args ...any) error {
	patch := controlplane.Merge(format, args...)
	return e.write(func() error { return e.Client.Patch(e.ctx, object.DeepCopyObject().(client.Object), patch) })
}

func (e *episode) delete(object client.Object) error {
	return e.write(func() error { return client.IgnoreNotFound(e.Client.Delete(e.ctx, object)) })
}

func (e *episode) get(name string, object client.Object) error {
	return e.Client.Get(e.ctx, client.ObjectKey{Namespace: e.namespace, Name: name}, object)
}

func (e *episode) awaitGone(object client.Object) error {
	return e.eventually(func() error {
		err := e.Client.Get(e.ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object))
		if err == nil {
			return fmt.Errorf("%T %s is still there", object, object.GetName())
		}
		return client.IgnoreNotFound(err)
	})
}

// cleanUp waits for finalizers too, so the number of objects stays level.
func (e *episode) cleanUp() (errs error) {
	for _, object := range slices.Backward(e.created) {
		errs = errors.Join(errs, e.delete(object), e.awaitGone(object))
	}
	return errs
}

// inTurn stops at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// inAnyOrder is inTurn in an order that the seed decides.
func (e *episode) inAnyOrder(steps ...func() error) error {
	e.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return inTurn(steps...)
}
