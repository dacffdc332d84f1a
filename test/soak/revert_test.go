//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/install"
)

const repairLimit = 2 * time.Second

var (
	revertRepaired = required("A revert is repaired within " + repairLimit.String())
	podsRecovered  = required("Pods that a revert let through recover")
)

func (r *run) webhookConfiguration() (*admissionv1.MutatingWebhookConfiguration, error) {
	var configuration admissionv1.MutatingWebhookConfiguration
	return &configuration, r.Client.Get(r.ctx, client.ObjectKey{Name: install.Name}, &configuration)
}

func failsClosed(entry admissionv1.MutatingWebhook) bool {
	return *entry.FailurePolicy == admissionv1.Fail
}

// writeShipped leaves what the chart ships, as `kubectl replace` would.
func (r *run) writeShipped() error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond}, func() error {
		configuration, err := r.webhookConfiguration()
		if err != nil {
			return err
		}
		configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, failsClosed)
		open := &configuration.Webhooks[0]
		open.ClientConfig.CABundle = nil
		open.MatchConditions = slices.DeleteFunc(open.MatchConditions, func(c admissionv1.MatchCondition) bool { return strings.HasPrefix(c.Name, "namespace-is-open") })
		return r.Client.Update(r.ctx, configuration)
	})
}

func (r *run) awaitRepair() error {
	began := time.Now()
	for time.Since(began) < *patience {
		configuration, err := r.webhookConfiguration()
		if err == nil && slices.ContainsFunc(configuration.Webhooks, failsClosed) &&
			!slices.ContainsFunc(configuration.Webhooks, func(entry admissionv1.MutatingWebhook) bool { return len(entry.ClientConfig.CABundle) == 0 }) {
			took := time.Since(began).Round(time.Millisecond)
			r.t.Log("Repaired in", took)
			r.ledger.expect(revertRepaired, took <= repairLimit, "it took %s", took)
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	err := errors.New("it was not repaired")
	r.ledger.judge(revertRepaired, err)
	return err
}

func (r *run) revert() error {
	return r.admissions.during(unregistered, func() error { return inTurn(r.writeShipped, r.awaitRepair) })
}

// revertWhileStalled holds the repair up until pods have got through, which they otherwise seldom do.
func (r *run) revertWhileStalled() error {
	// This waits for the controller manager, which has to make the pods before the Lease runs out.
	if err := r.CreateNamespace(r.ctx, fmt.Sprint("awake-", time.Now().UnixNano())); err != nil {
		return err
	}
	var recoveries []func() error
	slip := func() error {
		defer r.stall()()
		if err := r.writeShipped(); err != nil {
			return err
		}
		for _, slip := range r.slips {
			recovered, err := slip()
			if err != nil {
				return err
			}
			recoveries = append(recoveries, recovered)
		}
		return nil
	}
	err := r.admissions.during(unregistered, func() error { return errors.Join(r.admissions.during(outage, slip), r.awaitRepair()) })
	for _, recovered := range recoveries {
		r.ledger.judge(podsRecovered, recovered())
	}
	return err
}

func (r *run) stall() (resume func()) {
	set := func(signal syscall.Signal, ready bool) {
		for _, replica := range r.replicas {
			r.ledger.judge(keepsWorking, syscall.Kill(replica.PID(), signal))
			r.balancer.SetEndpoint(replica, ready)
		}
	}
	set(syscall.SIGSTOP, false)
	return func() { set(syscall.SIGCONT, true) }
}
