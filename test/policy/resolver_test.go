package policy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/netpol"
)

func TestASliceFollowsItsPolicy(t *testing.T) { followPolicy(t, newScene(t)) }

func followPolicy(t *testing.T, s *scene) {
	ctx, began := t.Context(), time.Now()
	web, friend := s.pod("app=web"), s.pod("app=friend")
	policy := netpol.Policy(s.NS, strings.Repeat("long", 60), webFromFriend)
	s.Create(policy)

	slice := s.awaitAdmitted(friend)
	assert.Equal(t, endpoints.PolicyRef{Namespace: s.NS, Name: policy.Name}, slice.Spec.PolicyRef)
	assert.Equal(t, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, slice.Spec.PodIsolation)
	assert.Equal(t, []endpoints.Target{{Namespace: s.NS, Name: web.Name, PodIP: web.Status.PodIP, HostIP: hostIP}}, slice.Spec.PodSelectorEndpoints)
	assert.Equal(t, []metav1.OwnerReference{*metav1.NewControllerRef(policy, networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"))}, slice.OwnerReferences)
	assert.Contains(t, slice.Annotations, endpoints.TriggerTimeAnnotation)

	second := s.pod("app=friend")
	s.awaitAdmitted(friend, second)
	friend.Status.Phase = corev1.PodSucceeded
	require.NoError(t, cluster.Client.Status().Update(ctx, friend))
	assert.Equal(t, slice.Name, s.awaitAdmitted(second).Name)

	require.NoError(t, cluster.Client.Patch(ctx, &slice, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"ingress":[{"cidr":"0.0.0.0/0"}]}}`))))
	s.awaitAdmitted(second)
	require.NoError(t, cluster.Client.Delete(ctx, &slice))
	s.awaitAdmitted(second)

	settled := time.Now()
	require.NoError(t, cluster.Manager.Restart(ctx))
	time.Sleep(quiet)
	assert.Empty(t, s.CallsSince(settled).Writes(), "a restart writes nothing")

	// The policy stays until its slices have gone, so they must not be put back.
	require.NoError(t, cluster.Client.Delete(ctx, policy, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	s.Eventually(func(t *assert.CollectT) { assert.Empty(t, s.slices(t)) })
	assert.Empty(t, s.CallsSince(began).Forbidden())
}

func TestNamespaceLabelsAreFollowed(t *testing.T) {
	s, other := newScene(t), newScene(t)
	peer := other.pod("")
	s.Create(netpol.Policy(s.NS, "web", `ingress: [{from: [{namespaceSelector: {matchLabels: {trusted: "yes"}}}]}]`))
	s.awaitAdmitted()
	namespace := &corev1.Namespace{Name: other.NS}
	require.NoError(t, cluster.Client.Patch(t.Context(), namespace, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"trusted":"yes"}}}`))))
	s.awaitAdmitted(peer)
}

func TestABurstOfPodsSharesWrites(t *testing.T) {
	s := newScene(t)
	s.Create(netpol.Policy(s.NS, "web", webFromFriend))
	s.awaitAdmitted()
	began := time.Now()
	var pods []*corev1.Pod
	var starting errgroup.Group
	for range 60 {
		pod := s.newPod("app=friend")
		pods = append(pods, pod)
		starting.Go(func() error { return netpol.Start(t.Context(), cluster.Client, pod) })
	}
	require.NoError(t, starting.Wait())
	s.awaitAdmitted(pods...)
	writes := s.CallsSince(began).In(s.NS).Writes()
	assert.NotEmpty(t, writes)
	assert.Less(t, len(writes), len(pods)/2)
}

func TestSlicesThatOthersWrote(t *testing.T) {
	s := newScene(t)
	require.NoError(t, cluster.Manager.Stop())
	friend, policy := s.pod("app=friend"), netpol.Policy(s.NS, "web", webFromFriend)
	s.Create(policy)
	for name, parent := range map[string]struct{ name, owner, labels string }{
		"by-eks":     {"web", fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, name: web, uid: %q, controller: true}`, policy.UID), ""},
		"other-kind": {"web", `{apiVersion: networking.k8s.aws/v1alpha1, kind: ApplicationNetworkPolicy, name: web, uid: a, controller: true}`, ""},
		"by-hand":    {"none", "", ""},
		"orphaned":   {"gone", "", endpoints.GroupLabel + ": g"},
	} {
		var slice endpoints.PolicyEndpoint
		netpol.MustDecode(fmt.Sprintf(`metadata: {namespace: %[1]s, name: %s, ownerReferences: [%s], labels: {%[5]s}}, spec: {policyRef: {namespace: %[1]s, name: %[4]s}, ingress: [{cidr: 1.1.1.1}]}`,
			s.NS, name, parent.owner, parent.name, parent.labels), &slice)
		s.Create(&slice)
	}
	require.NoError(t, cluster.Manager.Start(t.Context()))
	s.Eventually(func(t *assert.CollectT) {
		admitted := map[string][]endpoints.Peer{}
		for _, slice := range s.slices(t) {
			admitted[strings.Split(slice.Name, "-")[0]+" "+slice.Spec.PolicyRef.Name] = slice.Spec.Ingress
		}
		untouched := []endpoints.Peer{{CIDR: "1.1.1.1"}}
		assert.Equal(t, map[string][]endpoints.Peer{"web web": {{CIDR: friend.Status.PodIP}}, "other web": untouched, "by none": untouched}, admitted)
	})
}

func TestAPolicyThatCannotBeWrittenSaysSoAndStopsNoOther(t *testing.T) {
	s, other := newScene(t), newScene(t)
	none := corev1.ResourceList{"count/policyendpoints.networking.k8s.aws": resource.MustParse("0")}
	quota := &corev1.ResourceQuota{Namespace: s.NS, Name: "none", Spec: corev1.ResourceQuotaSpec{Hard: none}}
	s.Create(quota)
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	require.NoError(t, cluster.Client.Status().Update(t.Context(), quota))
	s.Eventually(func(collect *assert.CollectT) {
		probe := &endpoints.PolicyEndpoint{ObjectMeta: quota.ObjectMeta}
		probe.ResourceVersion, probe.ManagedFields = "", nil
		assert.ErrorContains(collect, cluster.Client.Create(t.Context(), probe, client.DryRunAll), "exceeded quota")
	})

	s.Create(netpol.Policy(s.NS, "web", webFromFriend))
	other.Create(netpol.Policy(other.NS, "web", webFromFriend))
	other.awaitAdmitted()
	s.Eventually(func(collect *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(collect, cluster.Client.List(t.Context(), &events, client.InNamespace(s.NS)))
		require.NotEmpty(collect, events.Items)
		assert.Equal(collect, "web NotResolved", events.Items[0].Regarding.Name+" "+events.Items[0].Reason)
		assert.Contains(collect, events.Items[0].Note, "exceeded quota")
	})
	require.NoError(t, cluster.Client.Delete(t.Context(), quota))
	s.awaitAdmitted()
}

func (s *scene) restartWith(args ...string) {
	s.T.Cleanup(func() {
		cluster.Manager.Options.Args = usualArgs
		require.NoError(s.T, cluster.Manager.Restart(context.Background()))
	})
	cluster.Manager.Options.Args = slices.Concat(usualArgs, args)
	require.NoError(s.T, cluster.Manager.Restart(s.T.Context()))
}

func TestOnlyListedNamespacesHavePoliciesOrPeers(t *testing.T) {
	s, unlisted := newScene(t), newScene(t)
	s.restartWith("--namespaces=" + s.NS)
	began := time.Now()
	unlisted.pod("visitor=true")
	inside := s.pod("visitor=true")
	for _, where := range []*scene{unlisted, s} {
		where.Create(netpol.Policy(where.NS, "web", `ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {visitor: "true"}}}]}]`))
	}
	s.awaitAdmitted(inside)
	assert.Empty(t, s.CallsSince(began).In(unlisted.NS))
}

func TestTheResolverCanBeTurnedOff(t *testing.T) {
	s := newScene(t)
	s.restartWith("--resolve-policies=false")
	s.Create(netpol.Policy(s.NS, "web", webFromFriend))
	time.Sleep(quiet)
	assert.Empty(t, s.slices(t))
}

func TestWithTheCRDOfAWS(t *testing.T) {
	upstream := os.Getenv("UPSTREAM_DATA")
	if upstream == "" {
		t.Skip("UPSTREAM_DATA is not set")
	}
	s := newScene(t)
	crd, err := controlplane.ReadManifest(filepath.Join(upstream, "crds", "networking.k8s.aws_policyendpoints.yaml"))
	require.NoError(t, err)
	installed := crd[0].DeepCopy()
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(installed), installed))
	crd[0].SetResourceVersion(installed.GetResourceVersion())
	require.NoError(t, cluster.Client.Update(t.Context(), crd[0]))
	followPolicy(t, s)
}
