package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkFlagsAreChecked(t *testing.T) {
	for args, want := range map[string]string{
		"--features=work":                                   "needs --member-name",
		"--features=work --member-name=East":                "--member-name",
		"--features=work --member-name=a --prune-grace=-1s": "must not be negative",
		"--hub-kubeconfig=hub":                              "no effect unless --features includes work",
	} {
		var options managerOptions
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		options.addFlags(flags)
		require.NoError(t, flags.Parse(strings.Fields(args)))
		assert.ErrorContains(t, options.complete(flags), want)
	}
}
