package vpccni

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfitter/podfitter/internal/watched"
)

// leaseMargin covers skewed clocks, and the gap while EKS's controller changes leader.
const leaseMargin = time.Minute

// ConfigMap is the parsed ConfigMap. One that does not exist has the defaults, and no UID.
type ConfigMap struct {
	Settings
	Problems []Problem
	UID      types.UID
	Version  string
}

// Rival is a sign that EKS's own controller is at work.
type Rival struct {
	// Object is its kind and name.
	Object string
	// Until is when a Lease stops counting, and zero for other objects.
	Until time.Time
}

type sign struct {
	kind string
	list client.ObjectList
	key  client.ObjectKey
}

// The Lease is last, so that a rival with an end is reported only if there is no other.
var signs = []sign{
	{"MutatingWebhookConfiguration", &admissionv1.MutatingWebhookConfigurationList{}, client.ObjectKey{Name: "vpc-resource-mutating-webhook"}},
	{"ValidatingWebhookConfiguration", &admissionv1.ValidatingWebhookConfigurationList{}, client.ObjectKey{Name: "vpc-resource-validating-webhook"}},
	{"Deployment", &appsv1.DeploymentList{}, client.ObjectKey{Namespace: Namespace, Name: "vpc-resource-controller"}},
	{"Lease", &coordinationv1.LeaseList{}, client.ObjectKey{Namespace: Namespace, Name: "cp-vpc-resource-controller"}},
}

func (s sign) rival(object client.Object) *Rival {
	rival := &Rival{Object: s.kind + " " + s.key.Name}
	if lease, ok := object.(*coordinationv1.Lease); ok {
		if lease.Spec.RenewTime == nil {
			return nil
		}
		rival.Until = lease.Spec.RenewTime.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second + leaseMargin)
	}
	return rival
}

// Config is the current ConfigMap, and who acts on it. While the API server
// cannot be read it keeps what it last knew.
type Config struct {
	configMap *watched.Table[ConfigMap, watched.NoIndex]
	// One table each, since filling a table empties the namespace first.
	rivals []*watched.Table[Rival, watched.NoIndex]
	absent ConfigMap
}

// Follow returns a Config that is valid once the cluster's tables are filled.
func Follow(cluster *watched.Cluster) *Config {
	c := &Config{configMap: watched.NewTable[ConfigMap, watched.NoIndex](nil)}
	c.absent.Settings, _ = Parse(nil)
	watched.Follow(cluster, c.configMap, watched.Source[ConfigMap]{
		List: &corev1.ConfigMapList{}, Only: client.ObjectKey{Namespace: Namespace, Name: ConfigMapName}, Need: watched.Always,
		Row: func(object client.Object) *ConfigMap {
			settings, problems := Parse(object.(*corev1.ConfigMap).Data)
			return &ConfigMap{settings, problems, object.GetUID(), object.GetResourceVersion()}
		},
	})
	for _, sign := range signs {
		table := watched.NewTable[Rival, watched.NoIndex](nil)
		watched.Follow(cluster, table, watched.Source[Rival]{List: sign.list, Only: sign.key, Need: watched.Always, Row: sign.rival})
		c.rivals = append(c.rivals, table)
	}
	return c
}

// OnChange adds a listener, which must not block. It is not called when a Lease merely runs out.
func (c *Config) OnChange(listener func()) {
	c.configMap.OnChange(func(_, _ *ConfigMap) { listener() })
	for _, table := range c.rivals {
		table.OnChange(func(_, _ *Rival) { listener() })
	}
}

// ConfigMap never returns nil.
func (c *Config) ConfigMap() *ConfigMap {
	if parsed := c.configMap.Get(Namespace, ConfigMapName); parsed != nil {
		return parsed
	}
	return &c.absent
}

// Rival returns the reason to stand down, or nil.
func (c *Config) Rival(now time.Time) *Rival {
	for i, sign := range signs {
		if rival := c.rivals[i].Get(sign.key.Namespace, sign.key.Name); rival != nil && (rival.Until.IsZero() || now.Before(rival.Until)) {
			return rival
		}
	}
	return nil
}

// Active reports whether podfitter is the one to give Windows pods addresses.
func (c *Config) Active() bool { return c.ConfigMap().IPAM && c.Rival(time.Now()) == nil }
