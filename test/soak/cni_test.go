//go:build soak

package soak

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfitter/podfitter/internal/vpccni"
	"github.com/podfitter/podfitter/test/fixture"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

var addressesAreSafe = required("No address is held twice, or released in use")

const windowsNode = "i-0123456789abcdef0"

// cloud is the stand-in for EC2 that both replicas use.
var cloud = ec2.New()

type windowsPods struct {
	// holders maps each address in use to its pod.
	holders sync.Map
}

func (*windowsPods) setUp(r *run, _ string) error {
	cloud.Launch(windowsNode, "m5.large", netip.MustParsePrefix("10.0.0.0/19"))
	cloud.SetLag(time.Second)
	return (&episode{run: r}).create(
		&corev1.ConfigMap{
			Namespace: vpccni.Namespace, Name: vpccni.ConfigMapName,
			Data: map[string]string{"enable-windows-ipam": "true", "enable-windows-prefix-delegation": "true", "branch-eni-cooldown": "30"},
		},
		&corev1.Node{
			Name: windowsNode, Labels: map[string]string{corev1.LabelOSStable: "windows"},
			Spec: corev1.NodeSpec{ProviderID: "aws:///us-west-2a/" + windowsNode},
		},
	)
}

func (w *windowsPods) churn(e *episode) error {
	pod := fixture.Pod(e.namespace, e.name)
	pod.Spec.NodeName, pod.Spec.NodeSelector = windowsNode, map[string]string{corev1.LabelOSStable: "windows"}
	var address netip.Prefix
	err := errors.Join(e.create(pod), e.eventually(func() (err error) {
		var stored corev1.Pod
		if err = e.get(e.name, &stored); err == nil {
			address, err = netip.ParsePrefix(stored.Annotations[vpccni.Address])
		}
		return err
	}))
	if err != nil {
		return fmt.Errorf("waiting for an address: %w", err)
	}
	holder, taken := w.holders.LoadOrStore(address.Addr(), e.name)
	e.ledger.expect(addressesAreSafe, !taken, "%s and %s both have %s", holder, e.name, address)
	defer w.holders.Delete(address.Addr())

	time.Sleep(time.Duration(2+e.IntN(10)) * time.Second)
	assigned := slices.ContainsFunc(cloud.Blocks(windowsNode), func(block netip.Prefix) bool { return block.Contains(address.Addr()) })
	e.ledger.expect(addressesAreSafe, assigned, "%s has %s, which the instance does not", e.name, address)
	return nil
}
