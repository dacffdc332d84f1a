package install_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/podfitter/podfitter/test/controlplane"
)

// collector keeps each span that it is sent as "service: name key=value ...".
type collector struct {
	mu    sync.Mutex
	spans []string
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorv1.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, batch := range request.GetResourceSpans() {
		service := ""
		for _, attribute := range batch.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, span := range batch.GetScopeSpans()[0].GetSpans() {
			words := []string{service + ":", span.GetName()}
			for _, attribute := range span.GetAttributes() {
				words = append(words, attribute.GetKey()+"="+attribute.GetValue().GetStringValue())
			}
			c.spans = append(c.spans, strings.Join(words, " "))
		}
	}
}

var (
	expression = regexp.MustCompile(`"(?:expr|query)": ?"((?:[^"\\]|\\.)*)"`)
	// Every metric has an underscore, and a function is followed by a parenthesis.
	metricName = regexp.MustCompile(`(?:^|[\s(])([a-z]+_[a-z_]+)(?:[^(a-z_]|$)`)
)

// chartMetrics lists the manager's metrics that the alerts and the dashboard name.
func chartMetrics(t *testing.T) (names []string) {
	objects, err := controlplane.RenderChart(t.Context(), "monitoring.serviceMonitor=true", "monitoring.alerts=true", "monitoring.dashboard=true", "monitoring.labels.release=a")
	require.NoError(t, err)
	var kinds []string
	for _, object := range objects {
		if object.GetLabels()["release"] != "a" {
			continue
		}
		kinds = append(kinds, object.GetKind())
		text, err := object.MarshalJSON()
		require.NoError(t, err)
		if dashboard, found, _ := unstructured.NestedString(object.Object, "data", "podfitter.json"); found {
			text = []byte(dashboard)
			require.True(t, json.Valid(text))
		}
		for _, query := range expression.FindAllSubmatch(text, -1) {
			for _, name := range metricName.FindAllSubmatch(query[1], -1) {
				names = append(names, string(name[1]))
			}
		}
	}
	require.ElementsMatch(t, []string{"ServiceMonitor", "PrometheusRule", "ConfigMap"}, kinds)
	require.Subset(t, names, []string{"podfitter_work_hub_reachable", "podfitter_policy_enforcing", "process_cpu_seconds_total", "controller_runtime_webhook_latency_seconds_bucket"})
	// An enforcer needs root, so the packet tests read this one.
	return slices.DeleteFunc(names, func(name string) bool { return name == "podfitter_policy_enforcing" })
}

func TestMetricsAndSpans(t *testing.T) {
	t.Parallel()
	f := on(t, controlplane.New(t, controlplane.Options{}))
	var spans collector
	server := httptest.NewServer(&spans)
	defer server.Close()
	m := f.RunManager(t, controlplane.ManagerOptions{
		Args: []string{"--features=auth-proxy,config-hash,work", "--member-name=local"}, ClusterAdmin: true,
		Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, "OTEL_SERVICE_NAME=fitter"},
	})
	namespace := f.Namespace(t)
	require.NoError(t, f.Client.Create(t.Context(), proxyResource(namespace)))
	names := chartMetrics(t)
	f.Eventually(func(c *assert.CollectT) {
		_, err := f.admit(namespace)
		require.NoError(c, err)
		metrics, err := m.Metrics(t.Context())
		require.NoError(c, err)
		for _, name := range append(names, "podfitter_closed_namespaces") {
			assert.True(c, slices.ContainsFunc(metrics, func(sample *model.Sample) bool { return string(sample.Metric[model.MetricNameLabel]) == name }), name)
		}
		assert.Positive(c, metrics.Sum("controller_runtime_reconcile_total", controlplane.Labels{"controller": "authproxy"}))
	})

	require.NoError(t, m.Stop())
	spans.mu.Lock()
	defer spans.mu.Unlock()
	all := strings.Join(spans.spans, "\n")
	assert.Contains(t, all, "fitter: POST /mutate-pods k8s.namespace.name="+namespace+" podfitter.outcome=mutated")
	assert.Contains(t, all, "fitter: POST /validate-cloudsql")
	assert.Contains(t, all, "fitter: reconcile authproxy podfitter.object=AuthProxyWorkload "+namespace+"/db")
}
