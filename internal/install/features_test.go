package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFeaturesFlag(t *testing.T) {
	for list, want := range map[string]string{
		"auth-proxy":                "auth-proxy",
		"Config-Hash , AUTH-PROXY,": "auth-proxy,config-hash",
		"config-hash,config-hash":   "config-hash",
	} {
		features := Features{AuthProxy: true, ConfigHash: true}
		require.NoError(t, features.Set(list))
		assert.Equal(t, want, features.String())
	}

	var features Features
	assert.EqualError(t, features.Set("auth-proxy,authproxy"), `unknown feature "authproxy": choose from auth-proxy, config-hash, agent, work, policy-endpoints, cni-config`)
	assert.EqualError(t, features.Set(" , "), "name at least one feature")
	assert.Zero(t, features)
}
