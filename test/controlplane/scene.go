package controlplane

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patience is far beyond what anything takes, so that a loaded machine fails no test.
const patience = 2 * time.Minute

// Eventually requires that the check comes to pass.
func Eventually(tb testing.TB, check func(*assert.CollectT)) {
	tb.Helper()
	require.EventuallyWithT(tb, check, patience, 100*time.Millisecond)
}

// Scene is one test's use of a control plane. Its methods fail the test instead of returning errors.
// Each suite embeds it, and adds what is particular to its feature.
type Scene struct {
	*ControlPlane
	T testing.TB
	// NS is the test's own namespace, if it has one.
	NS string
}

// NewScene gives the test a namespace of its own.
func (c *ControlPlane) NewScene(tb testing.TB) Scene {
	tb.Helper()
	return Scene{c, tb, c.Namespace(tb)}
}

// Eventually requires that the check comes to pass.
func (s Scene) Eventually(check func(*assert.CollectT)) {
	s.T.Helper()
	Eventually(s.T, check)
}

// Named is the metadata of an object in the namespace.
func (s Scene) Named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.NS, Name: name}
}

// Create creates the objects in order.
func (s Scene) Create(objects ...client.Object) {
	s.T.Helper()
	for _, object := range objects {
		require.NoError(s.T, s.Client.Create(s.T.Context(), object))
	}
}

// Delete does not wait for the object to go.
func (s Scene) Delete(object client.Object, options ...client.DeleteOption) {
	s.T.Helper()
	require.NoError(s.T, s.Client.Delete(s.T.Context(), object, options...))
}

// Refresh reads the object again. It returns its error, for use within Eventually.
func (s Scene) Refresh(object client.Object) error {
	return s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(object), object)
}

// Merge formats a JSON merge patch.
func Merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// Patch applies what Merge formats.
func (s Scene) Patch(object client.Object, format string, args ...any) {
	s.T.Helper()
	require.NoError(s.T, s.Client.Patch(s.T.Context(), object, Merge(format, args...)))
}

// WaitGone waits until the object does not exist.
func (s Scene) WaitGone(object client.Object) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		assert.True(c, apierrors.IsNotFound(s.Refresh(object)), "%s exists", object.GetName())
	})
}

// Events lists podfitter's events that pass the options, oldest first.
func (s Scene) Events(options ...client.ListOption) []eventsv1.Event {
	var list eventsv1.EventList
	assert.NoError(s.T, s.Client.List(s.T.Context(), &list, options...))
	slices.SortStableFunc(list.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	return slices.DeleteFunc(list.Items, func(event eventsv1.Event) bool { return !strings.HasPrefix(event.ReportingController, "podfitter") })
}

// CallsSince lists what podfitter has asked of the API server.
func (s Scene) CallsSince(since time.Time) APICalls {
	s.T.Helper()
	calls, err := s.APICalls(since)
	require.NoError(s.T, err)
	return calls
}
