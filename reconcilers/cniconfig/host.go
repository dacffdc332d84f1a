package cniconfig

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfitter/podfitter/internal/backoff"
	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/internal/ippool"
	"github.com/podfitter/podfitter/internal/vpccni"
)

// host is the leader's memory of one managed node. All of it can be rebuilt from the cluster and EC2.
type host struct {
	// key is the node's name, or else the departedKey of its instance.
	key string
	// node is the latest row, which stays while the pool of a deleted node drains.
	node       *node
	departedAt time.Time
	pool       *ippool.Pool

	// instance is nil until EC2 has described it, and was described during describedBoot.
	instance      *ec2api.Instance
	describedBoot string
	lookups       backoff.Retry

	// trouble is the latest failure with EC2, for the pods that wait because of it.
	trouble notice
	// limitation is the latest warning about the instance type.
	limitation notice
	progress   map[types.UID]progress
}

func (h *host) described() bool {
	return h.instance != nil && h.instance.Slots > 0 && h.describedBoot == h.node.bootID
}

func (h *host) nextLook() time.Time {
	if next := h.pool.NextLook(); h.described() && next.After(h.lookups.At) {
		return next
	}
	return h.lookups.At
}

// refresh brings a host's books up to date, and returns nil if podfitter has no business with
// its addresses. Every decision starts here, with the lock held.
func (r *reconciler) refresh(key string, now time.Time) *host {
	r.checkPulse(now)
	settings, n := r.config.ConfigMap().Settings, r.nodes.Get("", key)
	r.followInstance(key, n, now)
	h := r.hosts[key]
	if r.config.Rival(now) != nil || !r.manages(n, h, settings.IPAM) {
		r.forget(key)
		return nil
	}
	if h == nil {
		h = &host{key: key, pool: ippool.New(now)}
		r.hosts[key] = h
	}
	if n != nil {
		h.node = n
	} else {
		settings.IPAM = false
	}

	policy, limitation := policyFor(settings, h.instance)
	if limitation != h.limitation && limitation != (notice{}) {
		r.warn(h.node.reference(), limitation)
	}
	h.limitation = limitation

	h.pool.Update(now, policy, r.podsOf(h))
	r.surveyQueue.wake(max(h.nextLook().Sub(now), 0)+surveyDelay, everything)
	return h
}

// podsOf lists the pods that have, or are to get, one of a host's addresses.
func (r *reconciler) podsOf(h *host) []ippool.Pod {
	pods := make([]ippool.Pod, 0, len(r.podsOn[h.key]))
	for _, p := range r.podsOn[h.key] {
		if p.Address.IsValid() || r.Scope.Watches(p.namespace) {
			pods = append(pods, p.Pod)
		}
	}
	// A pod outlives its Node, and its address may have moved to another interface.
	for address := range h.pool.Addresses {
		for _, p := range r.claims[address] {
			if p.node != h.key {
				pods = append(pods, ippool.Pod{UID: p.UID, Address: address})
			}
		}
	}
	return pods
}

// manages takes the node's row and its books so far, either of which may be nil.
func (r *reconciler) manages(n *node, h *host, ipam bool) bool {
	draining := h != nil && !h.pool.Drained()
	if n == nil {
		// The instance may outlive its Node, or come back under another name.
		return draining && len(r.nodes.Find(nil, "", h.node.instanceID)) == 0
	}
	if n.unidentified && ipam {
		r.warn(n.reference(), notice{"NoInstanceID", "spec.providerID does not end in an EC2 instance ID, so pods on this node get no address."})
	}
	// With IPAM off, the addresses of a node that never had capacity are someone else's.
	if n.instanceID == "" || !ipam && n.capacity == noCapacity && !draining {
		return false
	}
	if r.hasTwin(n) {
		// Two pools on one interface would hand out the same addresses.
		r.warn(n.reference(), notice{"DuplicateInstance",
			"Another Node also names instance " + n.instanceID + ". Neither gets new addresses until one of them is deleted."})
		return false
	}
	return true
}

func (r *reconciler) hasTwin(n *node) bool { return len(r.nodes.Find(nil, "", n.instanceID)) > 1 }

// policyFor also says where the instance, which is nil until described, cannot do what the settings ask.
func policyFor(settings vpccni.Settings, instance *ec2api.Instance) (policy ippool.Policy, limitation notice) {
	policy.CoolDown = settings.CoolDown
	if !settings.IPAM {
		return policy, limitation
	}
	policy.Mode, policy.Targets = ippool.Secondary, settings.Secondary
	if instance == nil {
		return policy, limitation
	}
	switch policy.Slots = instance.Slots; {
	case instance.Slots == 0:
		limitation = notice{reasonUnsupported, fmt.Sprintf("EC2 lists no secondary addresses for instance type %s, so this node has none for pods.", instance.Type)}
	case settings.PrefixDelegation && instance.TakesPrefixes:
		policy.Mode, policy.Targets = ippool.Prefix, settings.Prefix
	case settings.PrefixDelegation:
		limitation = notice{reasonUnsupported, fmt.Sprintf("Instance type %s takes no prefixes, so this node uses secondary addresses.", instance.Type)}
	}
	return policy, limitation
}

// fail reports trouble with EC2. Repeats become a count on the first event.
func (r *reconciler) fail(h *host, trouble notice) {
	if trouble != h.trouble {
		r.log.Info("Backing off from EC2", "node", h.node.name, "reason", trouble.note)
	}
	h.trouble = trouble
	r.warn(h.node.reference(), trouble)
}

func (r *reconciler) warn(object *corev1.ObjectReference, n notice) {
	r.recorder.Warning(object, n.reason, n.note)
}
