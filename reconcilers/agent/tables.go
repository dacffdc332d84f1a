package agent

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elasticagent"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

var (
	serviceKind   = schema.GroupKind{Kind: "Service"}
	workloadKinds = []schema.GroupKind{workload.DaemonSet, workload.Deployment, workload.StatefulSet}
	agentsObjects = labels.SelectorFromSet(labels.Set{agentv1.TypeLabel: agentv1.TypeAgent})
)

// resource is an Agent as it is stored.
type resource struct {
	elasticagent.Agent
	// invalid is why it cannot be run, or nil.
	invalid error
}

// resourceOf decodes each Agent by itself, so that one with a mistyped template cannot fail a whole list.
func resourceOf(object client.Object) *resource {
	object.SetManagedFields(nil)
	data, _ := object.(*unstructured.Unstructured).MarshalJSON() // It was decoded from JSON.
	agent, err := elasticagent.Decode(data)
	if problems := agent.Validate(); err == nil && len(problems) > 0 {
		err = problems.ToAggregate()
	}
	return &resource{agent, err}
}

// child is a workload or Service that has an Agent's labels.
type child struct{ client.Object }

// pod is one of an Agent's pods.
type pod struct {
	*workload.Pod
	// killedAt is when a terminating pod is stopped by force.
	killedAt time.Time
}

func podOf(object client.Object) *pod {
	summary := workload.PodOf(object.(*corev1.Pod), true)
	if summary == nil {
		return nil
	}
	p := &pod{Pod: summary}
	if deadline := object.GetDeletionTimestamp(); deadline != nil {
		p.killedAt = deadline.Time
	}
	return p
}

// tables hold Agents and what runs for them, in every watched namespace. The index
// that rollouts use leaves out kube-system, where Agents often run.
type tables struct {
	agents   *watched.Table[resource, types.NamespacedName]
	pods     *watched.Table[pod, string]
	children map[schema.GroupKind]*watched.Table[child, watched.NoIndex]
}

func followTables(cluster *watched.Cluster) tables {
	t := tables{
		agents:   watched.NewTable(func(r *resource) []types.NamespacedName { return []types.NamespacedName{r.ServerKey()} }),
		pods:     watched.NewTable(func(p *pod) []string { return []string{p.Labels[agentv1.NameLabel]} }),
		children: map[schema.GroupKind]*watched.Table[child, watched.NoIndex]{},
	}
	agents := &unstructured.UnstructuredList{}
	agents.SetGroupVersionKind(agentv1.GroupVersion.WithKind(agentv1.Kind + "List"))
	watched.Follow(cluster, t.agents, watched.Source[resource]{List: agents, Row: resourceOf})
	watched.Follow(cluster, t.pods, watched.Source[pod]{List: &corev1.PodList{}, Labels: agentsObjects, Row: podOf})
	for kind, list := range map[schema.GroupKind]client.ObjectList{
		workload.DaemonSet: &appsv1.DaemonSetList{}, workload.Deployment: &appsv1.DeploymentList{},
		workload.StatefulSet: &appsv1.StatefulSetList{}, serviceKind: &corev1.ServiceList{},
	} {
		t.children[kind] = watched.NewTable[child, watched.NoIndex](nil)
		watched.Follow(cluster, t.children[kind], watched.Source[child]{List: list, Labels: agentsObjects, Row: func(object client.Object) *child {
			object.SetManagedFields(nil)
			return &child{object}
		}})
	}
	return t
}

// owned returns the Agent's workload or Service of that kind, or nil.
func (t tables) owned(agent elasticagent.Agent, kind schema.GroupKind) client.Object {
	name := agent.WorkloadName()
	if kind == serviceKind {
		name = agent.ServiceName()
	}
	if row := t.children[kind].Get(agent.Namespace, name); row != nil && agent.Owns(row) {
		return row.Object
	}
	return nil
}

func (t tables) podsOf(agent elasticagent.Agent) []*pod {
	return t.pods.Find(nil, agent.Namespace, agent.Name)
}

// clientsOf lists, in a fixed order, the Agents that name this one as their Fleet Server.
func (t tables) clientsOf(server types.NamespacedName) (clients []*resource) {
	for _, namespace := range t.agents.Namespaces() {
		clients = t.agents.Find(clients, namespace, server)
	}
	slices.SortFunc(clients, func(a, b *resource) int { return strings.Compare(keyOf(a).String(), keyOf(b).String()) })
	return clients
}

func keyOf(object client.Object) types.NamespacedName { return client.ObjectKeyFromObject(object) }
