package main

import (
	"context"
	"fmt"
	"os"

	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/tools/toolcache"
)

// goBenchmark is one that lives beside a feature's tests, and shares their set-up.
type goBenchmark struct{ pkg, name, times string }

func goBenchmarks(benchmarks ...goBenchmark) func(context.Context, options) error {
	return func(ctx context.Context, o options) error {
		for _, b := range benchmarks {
			dir, err := toolcache.InCheckout("test", b.pkg)
			if err != nil {
				return err
			}
			cmd := toolcache.Go(ctx, "test", "-tags=e2e", "-timeout=0", "-run=^$", "-bench=^Benchmark"+b.name+"$", "-benchtime="+b.times, dir)
			cmd.Env = append(cmd.Env, fmt.Sprint(fixture.ScaleVariable, "=", o.scale), "KUBEFLEET_MEMBER_AGENT="+o.memberAgent)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
		}
		return nil
	}
}
