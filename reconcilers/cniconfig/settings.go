package cniconfig

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/vpccni"
)

// standing is what the nodes have been told of, and what has been said on the ConfigMap.
type standing struct {
	settings vpccni.Settings
	rival    string

	status   notice
	reviewed *vpccni.ConfigMap
}

// applySettings passes a change on to every node, and reports on the ConfigMap.
func (r *reconciler) applySettings(ctx context.Context, _ string) (again time.Time, err error) {
	configMap, rival := r.config.ConfigMap(), ""
	if sign := r.config.Rival(time.Now()); sign != nil {
		rival, again = sign.Object, sign.Until
	}
	status := r.statusOf(configMap, rival)
	if r.reported.settings != configMap.Settings || r.reported.rival != rival {
		r.reported.settings, r.reported.rival = configMap.Settings, rival
		r.log.Info("Read the settings", "settings", configMap.Settings, "standingDownFor", rival)
		r.podQueue.wake(0, r.nodeNames()...)
	}

	object := &corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: vpccni.Namespace, Name: vpccni.ConfigMapName, UID: configMap.UID}
	if status != r.reported.status && status != (notice{}) {
		r.log.Info(status.note)
		if err := r.publish(ctx, object, time.Now().String(), corev1.EventTypeWarning, status); err != nil {
			return again, err
		}
	}
	r.reported.status = status

	// What is in force under EKS's controller is not for podfitter to say.
	if rival != "" || r.reported.reviewed == configMap {
		return again, nil
	}
	for _, problem := range configMap.Problems {
		err = errors.Join(err, r.publish(ctx, object, configMap.Version, corev1.EventTypeWarning, notice{"InvalidSetting", problem.String()}))
	}
	if err == nil {
		r.reported.reviewed = configMap
	}
	return again, err
}

// statusOf says why new Windows pods get no address from podfitter, where they might expect one.
func (r *reconciler) statusOf(configMap *vpccni.ConfigMap, rival string) notice {
	if rival != "" {
		return notice{"StandingDown", "podfitter leaves addresses, nodes and pods alone, since " + rival + " shows that EKS's VPC resource controller manages them."}
	}
	advertises := func(n *node) bool { return n.instanceID != "" && n.capacity != noCapacity }
	if !configMap.IPAM && (r.reported.settings.IPAM || slices.ContainsFunc(r.nodes.List(""), advertises)) {
		return notice{"WindowsIPAMDisabled", "enable-windows-ipam is no longer true, so new Windows pods get no address. Running pods keep theirs. " +
			"If this is a surprise, check whether an add-on has overwritten or deleted the ConfigMap."}
	}
	return notice{}
}
