package controlplane

import (
	"bytes"
	"context"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape.
type Metrics model.Vector

// Labels selects series by their labels.
type Labels = model.LabelSet

// Sum adds up the series of that name which have all the labels; it is 0 if there are none.
// A histogram has the series NAME_count, NAME_sum and NAME_bucket.
func (m Metrics) Sum(name string, labels Labels) float64 {
	var sum float64
	for _, sample := range m {
		series := Labels(sample.Metric)
		if string(series[model.MetricNameLabel]) == name && series.Merge(labels).Equal(series) {
			sum += float64(sample.Value)
		}
	}
	return sum
}

// Metrics scrapes the manager over HTTPS, as the cluster's administrator.
func (m *Manager) Metrics(ctx context.Context) (Metrics, error) {
	header := http.Header{"Authorization": {"Bearer " + m.cluster.Config.BearerToken}}
	body, err := get(ctx, "https://"+m.MetricsAddress+"/metrics", header)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	var metrics Metrics
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, samples...)
	}
	return metrics, nil
}
