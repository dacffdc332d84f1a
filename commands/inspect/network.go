package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	endpoints "github.com/podfitter/podfitter/api/networking/v1alpha1"
	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/internal/watched"
	"github.com/podfitter/podfitter/internal/workload"
)

// These two features have no status fields, so they are judged by their results, and their events give the cause.

// lastWarning finds podfitter's latest warning on the object.
func lastWarning(warnings []corev1.Event, uid types.UID) *corev1.Event {
	for i, event := range slices.Backward(warnings) {
		if event.InvolvedObject.UID == uid && (event.ReportingController == install.Name || event.ReportingController == install.EnforcerName) {
			return &warnings[i]
		}
	}
	return nil
}

// behind is failing if podfitter has said why, and otherwise only stale.
func behind(message string, warning *corev1.Event) Judgement {
	if warning == nil {
		return Judgement{State: Stale, Message: message}
	}
	return Judgement{State: Failing, Reason: warning.Reason, Message: message + "; " + warning.Message}
}

func (s *snapshot) checkEnforcers(ctx context.Context) ([]Check, error) {
	var enforcers appsv1.DaemonSet
	state, err := s.get(ctx, s.Scope.SystemNamespace, install.EnforcerName, &enforcers)
	if err != nil || state == hidden || state == absent && !s.settingsKnown {
		return nil, err
	}
	ready, wanted := enforcers.Status.NumberReady, enforcers.Status.DesiredNumberScheduled
	verdict := healthy("%d of %d nodes enforce network policy", ready, wanted)
	if state == absent {
		verdict = failing("it is gone, so no policy is enforced", reinstall)
	} else if ready < max(wanted, 1) {
		// Pods on the other nodes are unprotected, and an enforcer that never starts raises no event.
		verdict = failing(verdict.Message, "kubectl describe -n "+s.Scope.SystemNamespace+" daemonset/"+install.EnforcerName)
		if warning := lastWarning(s.warnings(ctx, s.Scope.SystemNamespace), enforcers.UID); warning != nil {
			verdict.Message += "; " + oneLine(warning.Message)
		}
	}
	return []Check{{Name: "DaemonSet " + install.EnforcerName, Judgement: verdict}}, nil
}

func (s *snapshot) surveyPolicies(ctx context.Context) (findings []Finding, err error) {
	var policies networkingv1.NetworkPolicyList
	var stored endpoints.PolicyEndpointList
	notes, in := len(s.notes), client.InNamespace(s.Namespace)
	err = errors.Join(s.list(ctx, s.Client, &policies, in), s.list(ctx, s.Client, &stored, in))
	// Without the settings, policies may well be another program's to enforce.
	if err != nil || len(s.notes) > notes || len(policies.Items) == 0 || len(stored.Items) == 0 && !s.settingsKnown {
		return nil, err
	}
	written := map[client.ObjectKey][]time.Time{}
	for _, slice := range stored.Items {
		key := client.ObjectKey{Namespace: slice.Namespace, Name: slice.Spec.PolicyRef.Name}
		written[key] = append(written[key], slice.CreationTimestamp.Time)
		for _, entry := range slice.ManagedFields {
			written[key] = append(written[key], ptr.Deref(entry.Time, metav1.Time{}).Time)
		}
	}
	warnings := s.warnings(ctx, s.Namespace)
	for i := range policies.Items {
		policy, judgement := &policies.Items[i], Judgement{State: Healthy}
		switch writes, warning := written[client.ObjectKeyFromObject(policy)], lastWarning(warnings, policy.UID); {
		case len(writes) == 0:
			judgement = behind("it has no PolicyEndpoint, so it is not enforced", warning)
		// A write is dated to the second.
		case warning != nil && warning.Reason == "NotResolved" && lastSeen(warning).Truncate(time.Second).After(slices.MaxFunc(writes, time.Time.Compare)):
			judgement = behind("its PolicyEndpoints are out of date", warning)
		}
		if s.Scope.Watches(policy.Namespace) {
			findings = append(findings, findingOn(new(workload.ObjectOf("networking.k8s.io/v1", "NetworkPolicy", policy)), judgement))
		}
	}
	return findings, nil
}

// surveyAddresses ignores the namespace, since it is about nodes.
func (s *snapshot) surveyAddresses(ctx context.Context) (findings []Finding, err error) {
	var config *vpccni.Config
	if err := watched.Snapshot(ctx, s.Client, nil, func(cluster *watched.Cluster) { config = vpccni.Follow(cluster) }); apierrors.IsForbidden(err) {
		s.notes = append(s.notes, "Left out: "+err.Error())
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if rival := config.Rival(time.Now()); rival != nil {
		s.notes = append(s.notes, "cni-config stands down, because EKS's own controller has "+rival.Object)
		return nil, nil
	}
	if problems := config.ConfigMap().Problems; len(problems) > 0 {
		configMap := &workload.Object{APIVersion: "v1", Kind: "ConfigMap", Name: vpccni.ConfigMapName, Namespace: vpccni.Namespace}
		findings = append(findings, findingOn(configMap, Judgement{State: Failing, Reason: "InvalidSetting", Message: problems[0].String()}))
	}
	if !config.Active() {
		return findings, nil
	}

	var nodes corev1.NodeList
	var pending corev1.PodList
	err = errors.Join(s.list(ctx, s.Client, &nodes), s.list(ctx, s.Client, &pending, client.MatchingFields{"status.phase": string(corev1.PodPending)}))
	waiting := map[string]*corev1.Pod{}
	for i := range pending.Items {
		if pod := &pending.Items[i]; waitsForAddress(pod) && (waiting[pod.Spec.NodeName] == nil || pod.CreationTimestamp.Before(&waiting[pod.Spec.NodeName].CreationTimestamp)) {
			waiting[pod.Spec.NodeName] = pod
		}
	}
	warnings := s.warnings(ctx, metav1.NamespaceAll)
	for i := range nodes.Items {
		node, judgement := &nodes.Items[i], Judgement{State: Healthy}
		if cmp.Or(node.Labels[corev1.LabelOSStable], node.Labels["beta.kubernetes.io/os"]) != string(corev1.Windows) || node.Labels["eks.amazonaws.com/compute-type"] == "auto" {
			continue
		}
		if capacity := node.Status.Capacity[vpccni.Address]; capacity.IsZero() {
			judgement = behind("it has no addresses for pods", lastWarning(warnings, node.UID))
		} else if pod := waiting[node.Name]; pod != nil {
			judgement = behind("Pod "+pod.Namespace+"/"+pod.Name+" waits for an address", cmp.Or(lastWarning(warnings, pod.UID), lastWarning(warnings, node.UID)))
		}
		findings = append(findings, findingOn(new(workload.ObjectOf("v1", "Node", node)), judgement))
	}
	return findings, err
}

func waitsForAddress(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Annotations[vpccni.Address] == "" && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		_, asks := c.Resources.Requests[vpccni.Address]
		return asks
	})
}
