package tracing

import (
	"context"
	"fmt"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Webhook gives each request a span, below the API server's if that is traced too.
func Webhook(path string, next http.Handler) http.Handler {
	if tracer == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, "POST "+path, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Admitted adds a pod's outcome to the span of its request.
func Admitted(ctx context.Context, namespace, outcome string, err error) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(attribute.String("k8s.namespace.name", namespace), attribute.String("podfitter.outcome", outcome))
		fail(span, err)
	}
}

// Reconciler gives each reconcile a span.
func Reconciler[Request comparable](controller string, next reconcile.TypedReconciler[Request]) reconcile.TypedReconciler[Request] {
	if tracer == nil {
		return next
	}
	return reconcile.TypedFunc[Request](func(ctx context.Context, request Request) (reconcile.Result, error) {
		ctx, span := tracer.Start(ctx, "reconcile "+controller, trace.WithAttributes(attribute.String("podfitter.object", fmt.Sprint(request))))
		defer span.End()
		result, err := next.Reconcile(ctx, request)
		fail(span, err)
		return result, err
	})
}

func fail(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
}
