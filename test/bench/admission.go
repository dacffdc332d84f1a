package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/fixture"
)

// series is one figure: a server, what it is sent, and the check that it does the job.
type series struct {
	*server
	sample
	does  func(*corev1.Pod) bool
	costs fixture.Latencies
}

func injected(pod *corev1.Pod) bool {
	return len(pod.Spec.InitContainers) == 1 && pod.Annotations[confighash.StampAnnotation] == ""
}

func injectedAndStamped(pod *corev1.Pod) bool {
	return len(pod.Spec.InitContainers) == 1 && pod.Annotations[confighash.StampAnnotation] != ""
}

// warm waits until the server does its job for every review, and has nothing else to do.
func (s *series) warm(ctx context.Context) error {
	for i, review := range s.reviews {
		var problem error
		err := until(ctx, roundLength/10, func() (bool, error) {
			var reply bytes.Buffer
			if problem = s.post(ctx, review, &reply); problem != nil {
				_, gone := s.cpu()
				return false, gone
			}
			outcome, err := fixture.ApplyReply(s.pods[i], reply.Bytes())
			return err == nil && outcome.Allowed && s.does(outcome.Pod), err
		})
		if err != nil {
			return fmt.Errorf("%s does not admit the pod as it should (%w): %w", s.address, problem, err)
		}
	}
	if err := s.waitIdle(ctx); err != nil {
		return err
	}
	_, err := s.round(ctx, s.reviews)
	return err
}

// micros is the median cost, or zero for a series that was not measured.
func (s *series) micros() float64 {
	if s == nil {
		return 0
	}
	return float64(s.costs.Percentile(50)) / float64(time.Microsecond)
}

func benchAdmission(ctx context.Context, o options) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CPU per request\treview\tdo-nothing\tpodfitter\twith stamp\toperator\toperator/podfitter")
	for _, s := range scenarios {
		if o.only != "" && o.only != s.title {
			continue
		}
		progress("Measuring admission: %s", s.title)
		row, err := s.measure(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
		fmt.Fprintln(table, row)
	}
	return table.Flush()
}

// contest holds the servers of one scenario. Each controller has a control plane
// of its own, since two would overwrite each other's status.
type contest struct {
	scenario
	options
	stops []func()
}

func (c *contest) stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
}

func (s scenario) measure(ctx context.Context, o options) (string, error) {
	c := &contest{scenario: s, options: o}
	defer c.stop()
	floor, plain, stamped, err := c.startPodfitter(ctx)
	if err != nil {
		return "", err
	}
	operator, err := c.startOperator(ctx)
	if err != nil {
		return "", err
	}

	all := slices.DeleteFunc([]*series{floor, plain, stamped, operator}, func(s *series) bool { return s == nil })
	for _, each := range all {
		if err := each.warm(ctx); err != nil {
			return "", err
		}
	}
	// Taking turns spreads the machine's noise over all of them.
	for range o.rounds {
		for _, each := range all {
			cost, err := each.round(ctx, each.reviews)
			if err != nil {
				return "", err
			}
			each.costs = append(each.costs, cost)
		}
	}

	withStamp, beside := "-", "-\t-"
	if stamped != nil {
		withStamp = fmt.Sprintf("%.0f µs (%+.0f%%)", stamped.micros(), 100*(stamped.micros()/plain.micros()-1))
	}
	if operator != nil {
		beside = fmt.Sprintf("%.0f µs\t%.1f", operator.micros(), operator.micros()/plain.micros())
	}
	return fmt.Sprintf("%s\t%.1f KB\t%.0f µs\t%.0f µs\t%s\t%s",
		s.title, float64(len(plain.reviews[0]))/1000, floor.micros(), plain.micros(), withStamp, beside), nil
}

func (c *contest) startCluster(ctx context.Context) (*controlplane.ControlPlane, sample, error) {
	cluster, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return nil, sample{}, err
	}
	c.stops = append(c.stops, cluster.Stop)
	taken, err := c.populate(ctx, cluster, "plain", false)
	return cluster, taken, err
}

func (c *contest) launch(ctx context.Context, kubeconfig, address string, command ...string) (*server, error) {
	p, stop, err := launch(ctx, kubeconfig, slices.Concat(pinned, command)...)
	if err != nil {
		return nil, err
	}
	c.stops = append(c.stops, stop)
	return newServer(p, address), nil
}

func (c *contest) startPodfitter(ctx context.Context) (floor, plain, stamped *series, err error) {
	cluster, taken, err := c.startCluster(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	if c.stamped {
		stamped = &series{does: injectedAndStamped}
		if stamped.sample, err = c.populate(ctx, cluster, "stamped", true); err != nil {
			return nil, nil, nil, err
		}
	}
	manager, err := cluster.StartManager(ctx, managerOptions(c.options, pinned))
	if err != nil {
		return nil, nil, nil, err
	}
	plain = &series{server: newServer(process(manager.PID()), manager.WebhookAddress), sample: taken, does: injected}
	if stamped != nil {
		stamped.server = plain.server
	}

	self, err := os.Executable()
	if err != nil {
		return nil, nil, nil, err
	}
	address, err := cluster.ReserveAddress(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	floor = &series{sample: taken, does: func(pod *corev1.Pod) bool { return len(pod.Spec.InitContainers) == 0 }}
	floor.server, err = c.launch(ctx, "", address, self, "-serve-nothing="+address)
	return floor, plain, stamped, err
}

func (c *contest) startOperator(ctx context.Context) (*series, error) {
	if c.operator == "" {
		return nil, nil
	}
	cluster, taken, err := c.startCluster(ctx)
	if err != nil {
		return nil, err
	}
	operator := &series{sample: taken, does: injected}
	operator.server, err = c.launch(ctx, cluster.Kubeconfig, operatorAddress, operatorCommand(c.operator)...)
	return operator, err
}
