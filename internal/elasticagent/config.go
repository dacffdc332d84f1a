package elasticagent

import (
	"cmp"
	"strings"

	"sigs.k8s.io/yaml"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
)

func outputName(output agentv1.Output) string { return cmp.Or(output.OutputName, "default") }

// readsConfig reports whether the agent takes a config file. In Fleet it has only since 8.13.
func (a Agent) readsConfig() bool { return !a.InFleet() || a.Version().AtLeast(8, 13) }

// InlineConfig reads spec.config.
func (a Agent) InlineConfig() (Settings, error) {
	if a.Spec.Config == nil {
		return nil, nil
	}
	return settingsFromJSON(a.Spec.Config.Raw)
}

// renderConfig returns elastic-agent.yml.
func (a Agent) renderConfig(in Inputs) ([]byte, error) {
	generated := Settings{}
	if a.InFleet() {
		generated["fleet"] = Settings{"enabled": true}
	} else if len(in.Outputs) > 0 {
		outputs := Settings{}
		for i, endpoint := range in.Outputs {
			output := Settings{"type": "elasticsearch", "hosts": []any{literal(endpoint.URL)}}
			if endpoint.APIKey != "" {
				output["api_key"] = literal(endpoint.APIKey)
			} else {
				output["username"], output["password"] = literal(endpoint.Username), literal(endpoint.Password)
			}
			if len(endpoint.Roots) > 0 {
				output["ssl"] = Settings{"certificate_authorities": []any{a.outputMount(i).file(RootsKey)}}
			}
			outputs[outputName(a.Spec.ElasticsearchRefs[i])] = output
		}
		generated["outputs"] = outputs
	}
	return yaml.JSONToYAML(appendFlow(nil, overlay(generated, in.Config)))
}

// literal keeps the agent from reading part of a value as a variable.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }
