package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/webhooks/patch"
)

const (
	// MaxReviewBytes is controller-runtime's limit: twice the largest object, and some.
	MaxReviewBytes = 7 << 20
	// A rare large review should not stay in memory.
	maxPooledBytes = 256 << 10
)

// PodHandler answers admission reviews for pods.
//
// A call that it cannot judge gets an HTTP error, which leaves the decision to the
// failurePolicy: closed in namespaces with a proxy resource, open elsewhere.
type PodHandler struct {
	Scope    install.Scope
	Index    *workload.Index
	Mutators []Mutator
	// Ready waits until the mutators know the cluster.
	Ready func(context.Context) error
	Log   logr.Logger
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (h *PodHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if cause := recover(); cause != nil {
			h.fail(w, r, http.StatusInternalServerError, fmt.Errorf("panic: %v", cause), "stack", string(debug.Stack()))
		}
		if buffer.Reset(); buffer.Cap() <= maxPooledBytes {
			buffers.Put(buffer)
		}
	}()

	if _, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, MaxReviewBytes)); err != nil {
		code := http.StatusBadRequest
		if errors.As(err, new(*http.MaxBytesError)) {
			code, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the review is larger than %d bytes", MaxReviewBytes)
		}
		h.fail(w, r, code, err)
		return
	}
	request, err := decodeReview(buffer.Bytes())
	if err != nil {
		h.fail(w, r, http.StatusBadRequest, err)
		return
	}
	if err := h.Ready(r.Context()); err != nil {
		h.fail(w, r, http.StatusServiceUnavailable, fmt.Errorf("podfitter is still starting: %w", err))
		return
	}

	admission := NewAdmission(request.Namespace, patch.Builder{Pod: request.Object}, h.Index)
	denial := h.admit(r.Context(), request, admission)
	buffer.Reset()
	reply, err := encodeReview(buffer, request.UID, admission, denial)
	if err != nil {
		h.fail(w, r, http.StatusInternalServerError, err)
		return
	}
	h.report(r.Context(), admission, denial)
	w.Header()["Content-Type"] = jsonContentType
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(reply))}
	_, _ = w.Write(reply) // The API server has stopped waiting.
}

var jsonContentType = []string{"application/json"}

// admit repeats the webhook configuration's filters, which others can edit.
func (h *PodHandler) admit(ctx context.Context, request *request, admission *Admission) error {
	if request.Operation != admissionv1.Create || request.Resource.Resource != "pods" || request.SubResource != "" || !h.Scope.Serves(request.Namespace) {
		return nil
	}
	if _, mirror := admission.Pod.Metadata.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return nil
	}
	for _, mutator := range h.Mutators {
		if err := mutator.Mutate(ctx, admission); err != nil {
			return err
		}
	}
	return nil
}

func (h *PodHandler) report(ctx context.Context, admission *Admission, denial error) {
	switch {
	case denial != nil:
		denied.record(ctx, admission.Namespace, denial)
		h.Log.Info("Denied a pod", "namespace", admission.Namespace, "reason", denial.Error())
	case len(admission.warnings) > 0:
		degraded.record(ctx, admission.Namespace, nil)
		h.Log.Info("Admitted a pod with warnings", "namespace", admission.Namespace, "warnings", admission.warnings)
	case len(admission.Operations()) > 0:
		mutated.record(ctx, admission.Namespace, nil)
	default:
		unchanged.record(ctx, admission.Namespace, nil)
	}
}

func (h *PodHandler) fail(w http.ResponseWriter, r *http.Request, code int, err error, details ...any) {
	failed.record(r.Context(), "", err)
	h.Log.Error(err, "Cannot answer an admission review", details...)
	http.Error(w, err.Error(), code)
}
