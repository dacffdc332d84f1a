package agent

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/test/fixture"
)

// BenchmarkConverge times 200 new Agents, enrolled with one Fleet Server, from the first
// create until each reports a ready pod. It then counts what happens once they have settled.
func BenchmarkConverge(b *testing.B) {
	const window = 15 * time.Second
	agents := fixture.Scaled(200)
	for range b.N {
		b.StopTimer()
		s := alone(b)
		elastic := s.startStack(version)
		s.apply("fleet", server+enrolled+shipping+deployment)
		s.ready("fleet")
		changes, err := cluster.Client.Watch(b.Context(), &agentv1.AgentList{}, client.InNamespace(s.NS))
		require.NoError(b, err)
		var creating errgroup.Group
		creating.SetLimit(4)
		b.StartTimer()

		began := time.Now()
		go func() {
			for i := range agents {
				creating.Go(func() error {
					return cluster.Client.Create(b.Context(), s.manifest(fmt.Sprint("agent-", i), inFleet+enrolled+deployment+"fleetServerRef: {name: fleet}"))
				})
			}
			assert.NoError(b, creating.Wait())
		}()
		reached := map[string]sets.Set[string]{agentv1.ConditionReconciled: {}, agentv1.ConditionReady: {}}
		for deadline := time.After(timeout * time.Duration(fixture.Scaled(1))); len(reached) > 0; {
			select {
			case <-deadline:
				require.Fail(b, "the Agents did not converge")
			case change := <-changes.ResultChan():
				agent, isAgent := change.Object.(*agentv1.Agent)
				require.True(b, isAgent, "the watch ended")
				for condition, names := range reached {
					if meta.IsStatusConditionTrue(agent.Status.Conditions, condition) && names.Insert(agent.Name).Len() > agents {
						b.ReportMetric(time.Since(began).Seconds(), "s-until-"+condition)
						delete(reached, condition)
					}
				}
			}
		}
		b.StopTimer()
		changes.Stop()

		s.settle()
		b.ReportMetric(float64(len(s.writesSince(began)))/float64(agents), "writes/agent")
		settled, calls := time.Now(), len(elastic.Calls(""))
		time.Sleep(window)
		b.ReportMetric(float64(len(s.writesSince(settled))), "settled-writes")
		b.ReportMetric(float64(len(elastic.Calls(""))-calls), "settled-calls")
	}
}
