package workload

import "slices"

// NextLineage is the lineage that the workload's next pod would have. It includes the
// ReplicaSet or Job in between, which may not exist yet and so has no name.
func (x *Index) NextLineage(w *Workload) Lineage {
	lineage := x.LineageOf(&w.Object)
	if w.Template == nil {
		return lineage
	}
	lineage.Labels = w.Template.Metadata.Labels
	between := Object{Labels: lineage.Labels}
	switch {
	case managesReplicaSets(w.Ref):
		between.Ref = Ref{APIVersion: "apps/v1", Kind: ReplicaSet.Kind}
	case w.GroupKind() == CronJob:
		between.Ref = Ref{APIVersion: "batch/v1", Kind: Job.Kind}
		if len(w.jobLabels) > 0 {
			between.Labels = w.jobLabels
		}
	default:
		return lineage
	}
	lineage.Owners = slices.Insert(lineage.Owners, 0, Owner{between.Ref, &Workload{Object: between}})
	return lineage
}
