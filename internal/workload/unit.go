package workload

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Unit is a set of pods that are replaced together, with the workload that replaces them.
// A pod that has no such workload is a unit by itself.
type Unit struct {
	*Workload
	// Members are sorted by name.
	Members []Member
	// Next is the lineage that a new pod would have.
	Next Lineage
}

// Member is a pod of a unit.
type Member struct {
	*Pod
	Lineage Lineage
	// Superseded means that the workload has moved on from the pod's template,
	// and will replace the pod without being asked.
	Superseded bool
	// Held means that a StatefulSet's partition keeps the pod out of rollouts.
	Held bool
}

// InUnit reports whether objects of the kind own nothing outside their own unit.
func InUnit(kind schema.GroupKind) bool {
	return kind == PodKind || kind == ArgoRollout || kind != CronJob && slices.Contains(builtIn, kind)
}

// UnitKey locates the unit that a pod or workload belongs to, whether or not the index holds it yet.
func (x *Index) UnitKey(object *Object) Key {
	controller, _ := object.Controller()
	key := Key{controller.GroupKind(), object.Namespace, controller.Name}
	if x.workloads[key.GroupKind] == nil {
		return object.Key()
	}
	switch kind := object.GroupKind(); {
	case kind == PodKind && key.GroupKind == ReplicaSet:
		if replicaSet := x.resolve(object.Namespace, controller); replicaSet != nil {
			return x.UnitKey(&replicaSet.Object)
		}
		return key
	case kind == PodKind, kind == ReplicaSet && managesReplicaSets(controller):
		return key
	}
	return object.Key()
}

// Units locates every unit.
func (x *Index) Units() (keys []Key) {
	for _, namespace := range x.Namespaces() {
		objects := x.Objects(PodKind, namespace, "")
		for _, w := range x.Workloads(namespace) {
			objects = append(objects, &w.Object)
		}
		for _, object := range objects {
			if key := object.Key(); x.UnitKey(object) == key {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// UnitsUnder locates the object's unit, and the units of all that it owns.
func (x *Index) UnitsUnder(objects ...*Object) []Key {
	var keys []Key
	seenObjects, seenKeys := map[Ref]bool{}, map[Key]bool{}
	for queue := slices.Clone(objects); len(queue) > 0; queue = queue[1:] {
		object := queue[0]
		if seenObjects[object.Ref] {
			continue
		}
		seenObjects[object.Ref] = true
		if key := x.UnitKey(object); !seenKeys[key] {
			seenKeys[key] = true
			keys = append(keys, key)
		}
		queue = append(queue, x.Dependents(object.Namespace, object.Name, func(owner Ref) bool { return owner.UID == object.UID })...)
	}
	return keys
}

// LineageOf returns the lineage of a pod, or for a workload the part from itself upwards.
func (x *Index) LineageOf(object *Object) Lineage {
	if object.GroupKind() == PodKind {
		return Lineage{Name: object.Name, Labels: object.Labels, Owners: x.knownOwners(object.Namespace, object.Owners)}
	}
	// The object may be a past state, which the index no longer has.
	self := Owner{object.Ref, &Workload{Object: *object}}
	return Lineage{Owners: append([]Owner{self}, x.knownOwners(object.Namespace, object.Owners)...)}
}

// Unit gathers a unit. It returns nil if the key names none.
func (x *Index) Unit(key Key) *Unit {
	if key.GroupKind == PodKind {
		pod := x.pods.Get(key.Namespace, key.Name)
		if pod == nil || x.UnitKey(&pod.Object) != key {
			return nil
		}
		return &Unit{Workload: &Workload{Object: pod.Object}, Members: []Member{{Pod: pod, Lineage: x.LineageOf(&pod.Object)}}}
	}
	w := x.Workload(key)
	if w == nil || x.UnitKey(&w.Object) != key {
		return nil
	}

	unit := &Unit{Workload: w, Next: x.LineageOf(&w.Object)}
	if w.Template != nil {
		unit.Next.Labels = w.Template.Metadata.Labels
	}
	x.addMembers(unit, w)
	if managesReplicaSets(w.Ref) {
		for _, replicaSet := range x.workloads[ReplicaSet].Find(nil, w.Namespace, link{ownedBy, w.Name}) {
			if !replicaSet.controlledBy(w) {
				continue
			}
			x.addMembers(unit, replicaSet)
			if w.revision != "" && w.revision == w.revisionOf(&replicaSet.Object, replicaSet) {
				unit.Next.Owners = slices.Insert(unit.Next.Owners, 0, Owner{replicaSet.Ref, replicaSet})
			}
		}
	}
	slices.SortFunc(unit.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return unit
}

func (o *Object) controlledBy(w *Workload) bool {
	controller, _ := o.Controller()
	return controller.UID == w.UID
}

func (x *Index) addMembers(unit *Unit, controller *Workload) {
	var last *Pod
	var owners []Owner
	for _, pod := range x.pods.Find(nil, controller.Namespace, link{ownedBy, controller.Name}) {
		if !pod.controlledBy(controller) {
			continue
		}
		if last == nil || !slices.Equal(last.Owners, pod.Owners) {
			last, owners = pod, x.knownOwners(pod.Namespace, pod.Owners)
		}
		unit.Members = append(unit.Members, Member{pod, Lineage{pod.Name, pod.Labels, owners}, unit.supersedes(pod, controller), unit.holds(pod)})
	}
}

func (w *Workload) holds(pod *Pod) bool {
	if w.firstRolled == 0 {
		return false
	}
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, w.Name+"-"))
	return err == nil && ordinal < w.firstRolled
}

func (w *Workload) revisionOf(object *Object, replicaSet *Workload) string {
	if w.revisionLabel != "" {
		return object.Labels[w.revisionLabel]
	}
	return replicaSet.revision
}

func (w *Workload) supersedes(pod *Pod, controller *Workload) bool {
	if w.Method != ByTemplate && w.Method != ByRestartAt {
		return false
	}
	// The trigger settles it before the workload's controller has reacted.
	return w.Method == ByTemplate && pod.Annotation(TriggerAnnotation) != w.Trigger ||
		pod.Created.Before(w.RestartAt) ||
		w.revision != "" && w.revision != w.revisionOf(&pod.Object, controller)
}
