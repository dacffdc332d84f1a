// Package webhooks serves pod admission: one call runs every mutator through one patch.
package webhooks

import (
	"context"

	"github.com/podfitter/podfitter/internal/confighash"
	"github.com/podfitter/podfitter/internal/workload"
	"github.com/podfitter/podfitter/webhooks/patch"
)

// Mutator changes a pod that is being created. It must change nothing when it sees its own result.
type Mutator interface {
	// Mutate returns an error to deny the pod. A mutator whose work the pod can do
	// without calls Admission.Degrade instead.
	Mutate(ctx context.Context, admission *Admission) error
}

// Admission is one pod on its way into the cluster.
type Admission struct {
	patch.Builder
	Namespace string
	// ProxyConfig is what injected proxies read, and the stamp must cover.
	ProxyConfig []confighash.Ref

	index    *workload.Index
	refs     []workload.OwnerRef
	owners   []workload.Owner
	err      error
	warnings []string
}

// NewAdmission starts an admission.
func NewAdmission(namespace string, builder patch.Builder, index *workload.Index) *Admission {
	return &Admission{Builder: builder, Namespace: namespace, index: index}
}

// Lineage returns the pod with its owners, which are looked up at most once.
func (a *Admission) Lineage(ctx context.Context) (workload.Lineage, error) {
	metadata := &a.Pod.Metadata
	if a.owners == nil {
		a.refs = workload.OwnerRefs(metadata.OwnerReferences)
		a.owners, a.err = a.index.Owners(ctx, a.Namespace, a.refs)
	}
	return workload.Lineage{Name: metadata.Name, Labels: metadata.Labels, Owners: a.owners}, a.err
}

// Manager returns the workload that replaces the pod, or nil.
func (a *Admission) Manager(ctx context.Context) (*workload.Workload, error) {
	if _, err := a.Lineage(ctx); err != nil {
		return nil, err
	}
	return workload.Manager(a.refs, a.owners), nil
}

// Degrade admits the pod without some change, and tells its creator why.
func (a *Admission) Degrade(warning string) { a.warnings = append(a.warnings, warning) }
