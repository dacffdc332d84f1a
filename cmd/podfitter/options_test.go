package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadFlagsAreExplained(t *testing.T) {
	for args, reason := range map[string]string{
		"--features=agents":                   `unknown feature "agents"`,
		"--cert-source=vault":                 "choose self-signed or cert-manager",
		"--namespaces=shop,Not_One":           `--namespaces: "Not_One" is not a namespace name`,
		"--namespaces=kube-system":            "leaves nothing to serve",
		"--system-namespace=":                 "--system-namespace",
		"--webhook-url=http://127.0.0.1:1":    "use the form https://HOST:PORT",
		"--webhook-url=https://127.0.0.1:1/x": "use the form https://HOST:PORT",
		"--webhook-url=https://[::1%25lo]:1":  "use the form https://HOST:PORT",
		"--webhook-url=https://127.0.0.1:0":   "from 1 to 65535",
		"--webhook-bind-address=9443":         `--webhook-bind-address "9443"`,
		"--cert-validity=10s":                 "six times --cert-propagation-delay",
		"--ca-validity=1h":                    "no shorter than --cert-validity",
		"--shutdown-delay=-1s":                "must not be negative",
		"--log-level=debug-4":                 "choose debug, info, warn or error",
		"--log-format=xml":                    "choose json or text",
	} {
		root := newRootCommand()
		root.SetArgs([]string{"manager", "--kubeconfig", t.TempDir() + "/absent", args})
		root.SetErr(io.Discard)
		assert.ErrorContains(t, root.Execute(), reason, args)
	}
}

func TestChoicesAreReadAsPeopleTypeThem(t *testing.T) {
	flags := newNodeCommand().Flags()
	require.NoError(t, flags.Set("mode", " Strict\r"))
	assert.Equal(t, "strict", flags.Lookup("mode").Value.String())
	assert.ErrorContains(t, flags.Set("mode", "lax"), "choose standard or strict")
}

func TestDefaultsFollowTheWebhookURL(t *testing.T) {
	type derived struct {
		url, bind, host string
		shutdownDelay   time.Duration
	}
	for args, want := range map[string]derived{
		"--system-namespace=ops":                 {"", ":9443", "podfitter.ops.svc", 5 * time.Second},
		"--webhook-url=https://127.0.0.1:7000/":  {"https://127.0.0.1:7000", "127.0.0.1:7000", "127.0.0.1", 0},
		"--webhook-url=https://[::1]:7000":       {"https://[::1]:7000", "[::1]:7000", "::1", 0},
		"--webhook-url=https://dev.example:7000": {"https://dev.example:7000", ":7000", "dev.example", 0},
		"--webhook-url=https://dev.example --webhook-bind-address=:1 --shutdown-delay=1s": {"https://dev.example", ":1", "dev.example", time.Second},
	} {
		var options managerOptions
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		options.addFlags(flags)
		require.NoError(t, flags.Parse(strings.Fields(args)))
		require.NoError(t, options.complete(flags))
		assert.Equal(t, want, derived{options.webhookURL, options.webhookAddress, options.certificate.Hosts[0], options.shutdownDelay}, args)
	}
}
