package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elastic"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

// maxSettingBytes keeps a variable within what Linux passes to a process.
const maxSettingBytes = 100 << 10

func (p *pass) readConfig(ctx context.Context) (err error) {
	name := p.agent.ConfigRefName()
	if name == "" {
		p.inputs.Config, err = p.agent.InlineConfig()
		return err
	}
	data, err := p.userData(ctx, agentv1.ReasonBadConfig, "configRef", name)
	if err != nil {
		return err
	}
	text, found := data[elasticagent.ConfigRefKey]
	if !found {
		return holdf(agentv1.ReasonBadConfig, "configRef: Secret %s has no key %s", name, elasticagent.ConfigRefKey)
	}
	if p.inputs.Config, err = elasticagent.ParseSettings(text); err != nil {
		return holdf(agentv1.ReasonBadConfig, "configRef: key %s of Secret %s: %v", elasticagent.ConfigRefKey, name, err)
	}
	return nil
}

// readSecureSettings gathers environment variables, since Elastic Agent has no keystore.
func (p *pass) readSecureSettings(ctx context.Context) error {
	p.inputs.SecureSettings = map[string]string{}
	for i, source := range p.agent.Spec.SecureSettings {
		field := fmt.Sprintf("secureSettings[%d]", i)
		data, err := p.userData(ctx, agentv1.ReasonBadConfig, field, source.SecretName)
		if err != nil {
			return err
		}
		if err := addSettings(p.inputs.SecureSettings, source.Entries, data); err != nil {
			return holdf(agentv1.ReasonBadConfig, "%s: Secret %s: %v", field, source.SecretName, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.inputs.SecureSettings)) {
		if p.agent.SetsVariable(name) {
			p.advise("secure setting %s has no effect, since the pod template sets that variable", name)
		}
	}
	return nil
}

func addSettings(settings map[string]string, entries []agentv1.SecretEntry, data map[string][]byte) error {
	if len(entries) == 0 {
		entries = nil
		for _, key := range slices.Sorted(maps.Keys(data)) {
			entries = append(entries, agentv1.SecretEntry{Key: key})
		}
	}
	for _, entry := range entries {
		name := cmp.Or(entry.Path, entry.Key)
		value, found := data[entry.Key]
		_, repeated := settings[name]
		switch {
		case !found:
			return fmt.Errorf("there is no key %s", entry.Key)
		case repeated:
			return fmt.Errorf("%s is delivered twice; give one of them another path", name)
		case len(validation.IsEnvVarName(name)) > 0:
			return fmt.Errorf("%s cannot name an environment variable; give it a path", name)
		case len(value) > maxSettingBytes || strings.ContainsRune(string(value), 0):
			return fmt.Errorf("key %s is binary or larger than %d KiB; mount it through the pod template instead", entry.Key, maxSettingBytes>>10)
		}
		settings[name] = elastic.Unwrap(value)
	}
	return nil
}
