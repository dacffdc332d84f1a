// Bench measures the podfitter binary on a real control plane, beside the
// programs that it replaces if given their paths. It needs Linux and taskset.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
)

type options struct {
	operator, reloader string
	rounds             int
	profile, only      string
	scale, secretBytes int
}

func main() {
	var o options
	suites := flag.String("run", "admission", "suites to run, separated by commas: admission, creation, config, inject")
	idleAddress := flag.String("serve-nothing", "", "be the do-nothing server at this address (used by the benchmark itself)")
	flag.StringVar(&o.operator, "operator", "", "path of a cloud-sql-proxy-operator binary, which needs port 9443")
	flag.StringVar(&o.reloader, "reloader", "", "path of a Reloader binary, which needs port 9090")
	flag.IntVar(&o.rounds, "rounds", 5, "rounds for each figure, of which the median is shown")
	flag.StringVar(&o.only, "only", "", "admission: the title of the one row to measure")
	flag.StringVar(&o.profile, "pprof", "", "address at which podfitter serves profiles meanwhile")
	flag.IntVar(&o.scale, "deployments", 1000, "config: Deployments, each with 5 pods and 5 Secrets")
	flag.IntVar(&o.secretBytes, "secret-bytes", 8<<10, "config: size of each Secret")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *idleAddress != "" {
		err = serveNothing(*idleAddress)
	} else {
		err = run(ctx, *suites, o)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names string, o options) error {
	suites := map[string]func(context.Context, options) error{"admission": benchAdmission, "creation": benchCreation, "config": benchConfig, "inject": benchInject}
	for name := range strings.SplitSeq(names, ",") {
		suite := suites[name]
		if suite == nil {
			return fmt.Errorf("there is no suite %q", name)
		}
		if err := suite(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
