// Bench measures the podfitter binary on a real control plane, beside the
// programs that it replaces if given their paths. It needs Linux and taskset.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
)

type options struct {
	operator, reloader, memberAgent string
	rounds, scale                   int
	profile, only                   string
	deployments, secretBytes        int
}

type suite struct {
	name string
	run  func(context.Context, options) error
}

// The first three have both a usual size and ten times that among their rows.
var suites = []suite{
	{"admission", benchAdmission},
	{"creation", benchCreation},
	{"inject", benchInject},
	{"config", benchConfig},
	{"agent", goBenchmarks(goBenchmark{"agent", "Converge", "1x"})},
	{"work", goBenchmarks(goBenchmark{"work", "Works", "1x"})},
	{"policy", goBenchmarks(goBenchmark{"policy", "NewPodInSlice", "200x"}, goBenchmark{"packets", "NewPodEnforced", "200x"}, goBenchmark{"packets", "Connections", "10000x"})},
	{"cni", goBenchmarks(goBenchmark{"cni", "BindToAnnotation", "500x"}, goBenchmark{"cni", "Nodes", "2x"})},
}

func main() {
	var o options
	var all []string
	for _, s := range suites {
		all = append(all, s.name)
	}
	names := flag.String("run", strings.Join(all, ","), "suites to run, separated by commas")
	flag.IntVar(&o.scale, "scale", 1, "multiplies the size of config and of the suites after it")
	flag.StringVar(&o.memberAgent, "member-agent", os.Getenv("KUBEFLEET_MEMBER_AGENT"), "path of KubeFleet's member agent")
	idleAddress := flag.String("serve-nothing", "", "be the do-nothing server at this address (used by the benchmark itself)")
	flag.StringVar(&o.operator, "operator", "", "path of a cloud-sql-proxy-operator binary, which needs port 9443")
	flag.StringVar(&o.reloader, "reloader", "", "path of a Reloader binary, which needs port 9090")
	flag.IntVar(&o.rounds, "rounds", 5, "rounds for each figure, of which the median is shown")
	flag.StringVar(&o.only, "only", "", "admission, inject: the title of the one row to measure")
	flag.StringVar(&o.profile, "pprof", "", "address at which podfitter serves profiles meanwhile")
	flag.IntVar(&o.deployments, "deployments", 1000, "config: Deployments, each with 5 pods and 5 Secrets")
	flag.IntVar(&o.secretBytes, "secret-bytes", 8<<10, "config: size of each Secret")
	flag.Parse()
	o.deployments *= o.scale

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *idleAddress != "" {
		err = serveNothing(*idleAddress)
	} else {
		err = run(ctx, *names, o)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names string, o options) error {
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no suite %q", name)
		}
		if err := suites[i].run(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
