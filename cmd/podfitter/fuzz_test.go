package main

import (
	"net/url"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

func newFlags() (*managerOptions, *pflag.FlagSet) {
	options, flags := &managerOptions{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	options.addFlags(flags)
	return options, flags
}

// What a flag of podfitter's own type prints, as in the log and the help, means the same when given back.
func FuzzFlagsReadWhatTheyPrint(f *testing.F) {
	for _, seed := range []string{"Agent, work,", "Rollout.v1alpha1.argoproj.io,CloneSet", " Report", "cert-manager"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"features", "owner-kinds", "rollouts", "cert-source"} {
			_, first := newFlags()
			_, second := newFlags()
			if first.Set(name, text) == nil {
				printed := first.Lookup(name).Value.String()
				require.NoError(t, second.Set(name, printed))
				require.Equal(t, first.Lookup(name).Value, second.Lookup(name).Value)
			}
		}
	})
}

// Nothing is dialled or bound here.
func FuzzWebhookURLNamesTheHostOfTheCertificate(f *testing.F) {
	for _, seed := range []string{"https://127.0.0.1:7000/", "https://[::1]:7000", "HTTPS://Dev.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		options, flags := newFlags()
		if text == "" || flags.Set("webhook-url", text) != nil || options.complete(flags) != nil {
			return
		}
		registered, err := url.Parse(options.webhookURL + "/path")
		require.NoError(t, err)
		require.Equal(t, "/path", registered.Path)
		require.Equal(t, []string{registered.Hostname()}, options.certificate.Hosts)
	})
}
