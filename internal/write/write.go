// Package write holds the one way that podfitter changes an object that it has read.
package write

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Since patches only what differs from before, so that fields which podfitter's types lack
// survive. It fails with a conflict unless the object is still at that version.
func Since(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Overtaken errors mean that the object has changed or gone, so a watch will bring news of it.
func Overtaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }
