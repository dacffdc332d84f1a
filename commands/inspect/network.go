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
	"k8s.io/apimachinery/pkg/types"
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
		verdict = failing("it is gone, so no policy is enforced", "Apply the chart again")
	} else if ready < wanted {
		if verdict = behind(verdict.Message, lastWarning(s.warnings(ctx, s.Scope.SystemNamespace), enforcers.UID)); verdict.State == Failing {
			verdict.Next = "kubectl describe -n " + s.Scope.SystemNamespace + " daemonset/" + install.EnforcerName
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
	resolved := map[client.ObjectKey]bool{}
	for _, slice := range stored.Items {
		resolved[client.ObjectKey{Namespace: slice.Namespace, Name: slice.Spec.PolicyRef.Name}] = true
	}
	warnings := s.warnings(ctx, s.Namespace)
	for i := range policies.Items {
		policy, judgement := &policies.Items[i], Judgement{State: Healthy}
		if !resolved[client.ObjectKeyFromObject(policy)] {
			judgement = behind("it has no PolicyEndpoint, so it is not enforced", lastWarning(warnings, policy.UID))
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
		configMap := &workload.Object{Ref: workload.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: vpccni.ConfigMapName}, Namespace: vpccni.Namespace}
		findings = append(findings, findingOn(configMap, Judgement{State: Failing, Reason: "InvalidSetting", Message: problems[0].String()}))
	}
	if !config.Active() {
		return findings, nil
	}

	var nodes corev1.NodeList
	err = s.list(ctx, s.Client, &nodes)
	// That is where the events of objects without a namespace are.
	warnings := s.warnings(ctx, corev1.NamespaceDefault)
	for i := range nodes.Items {
		node, judgement := &nodes.Items[i], Judgement{State: Healthy}
		if cmp.Or(node.Labels[corev1.LabelOSStable], node.Labels["beta.kubernetes.io/os"]) != string(corev1.Windows) || node.Labels["eks.amazonaws.com/compute-type"] == "auto" {
			continue
		}
		if capacity := node.Status.Capacity[vpccni.Address]; capacity.IsZero() {
			judgement = behind("it has no addresses for pods", lastWarning(warnings, node.UID))
		}
		findings = append(findings, findingOn(new(workload.ObjectOf("v1", "Node", node)), judgement))
	}
	return findings, err
}
