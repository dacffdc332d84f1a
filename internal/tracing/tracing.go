// Package tracing sends OpenTelemetry spans for admissions and reconciles, if the standard variables ask for them.
package tracing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/podfitter/podfitter/internal/install"
)

const flushTimeout = 3 * time.Second

// tracer is nil while tracing is off, so that nothing is wrapped.
var tracer trace.Tracer

// Start must come before any handler or reconciler is wrapped. Calling stop sends the last spans.
func Start(ctx context.Context, version string) (stop func(), err error) {
	exporter, err := newExporter(ctx)
	if exporter == nil || err != nil {
		return func() {}, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("Cannot send spans", "reason", err.Error()) }))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", install.Name), attribute.String("service.version", version)),
		resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	tracer = provider.Tracer(install.Name)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}, nil
}

func setting(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	exporter := setting("OTEL_TRACES_EXPORTER")
	asked := exporter + setting("OTEL_EXPORTER_OTLP_ENDPOINT") + setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	if asked == "" || exporter == "none" || setting("OTEL_SDK_DISABLED") == "true" {
		return nil, nil
	}
	if exporter != "" && exporter != "otlp" {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q: choose otlp or none", exporter)
	}
	switch protocol := cmp.Or(setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), setting("OTEL_EXPORTER_OTLP_PROTOCOL")); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q: choose http/protobuf or grpc", protocol)
	}
}
