package tracing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOffUnlessAskedFor(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for variables, want := range map[string]string{
		"":                                     "off",
		"OTEL_SERVICE_NAME=a":                  "off",
		endpoint:                               "on",
		endpoint + "OTEL_SDK_DISABLED=True":    "off",
		endpoint + "OTEL_TRACES_EXPORTER=none": "off",
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc":      "on",
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=http/json": "error",
		"OTEL_TRACES_EXPORTER=zipkin":                      "error",
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			exporter, err := newExporter(t.Context())
			assert.Equal(t, want == "error", err != nil)
			assert.Equal(t, want == "on", exporter != nil)
			if exporter != nil {
				assert.NoError(t, exporter.Shutdown(t.Context()))
			}
		})
	}
}
