package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Condition types. The first three are set on a Work and on each manifest.
const (
	ConditionApplied       = "Applied"
	ConditionAvailable     = "Available"
	ConditionDiffReported  = "DiffReported"
	ConditionStatusTrimmed = "StatusTrimmed"
	// ConditionPruned is podfitter's own. It is present, and False, while a removal is held up.
	ConditionPruned = "Pruned"
)

// Reasons of a Work's conditions.
const (
	AllManifestsApplied              = "AllManifestsApplied"
	SomeManifestsAreNotApplied       = "SomeManifestsAreNotApplied"
	AllManifestsAvailable            = "AllManifestsAvailable"
	WorkNotTrackable                 = "WorkNotTrackable"
	SomeManifestsAreNotAvailable     = "SomeManifestsAreNotAvailable"
	AllManifestsDiffReported         = "AllManifestsDiffReported"
	SomeManifestsHaveNotReportedDiff = "SomeManifestsHaveNotReportedDiff"
	Oversized                        = "Oversized"
	RemovalHeldUp                    = "RemovalHeldUp"
)

// Reasons of a manifest's Applied condition. The first two are True.
const (
	Applied                         = "Applied"
	AppliedWithFailedDriftDetection = "AppliedWithFailedDriftDetection"
	DecodingErred                   = "DecodingErred"
	FoundGenerateName               = "FoundGenerateName"
	Duplicated                      = "Duplicated"
	FailedToFindObjInMemberCluster  = "FailedToFindObjInMemberCluster"
	FailedToTakeOver                = "FailedToTakeOver"
	NotTakenOver                    = "NotTakenOver"
	FailedToRunDriftDetection       = "FailedToRunDriftDetection"
	FoundDrifts                     = "FoundDrifts"
	FoundDriftsInDegradedMode       = "FoundDriftsInDegradedMode"
	ManifestApplyFailed             = "ManifestApplyFailed"
)

// Reasons of a manifest's Available condition. The first two are True.
const (
	Available               = "Available"
	NotTrackable            = "NotTrackable"
	ManifestNotAvailableYet = "ManifestNotAvailableYet"
	AvailabilityFailed      = "Failed"
)

// Reasons of a manifest's DiffReported condition. Only the last is False.
const (
	NoDiffFound             = "NoDiffFound"
	FoundDiff               = "FoundDiff"
	FoundDiffInDegradedMode = "FoundDiffInDegradedMode"
	FailedToReportDiff      = "FailedToReportDiff"
)

// WorkStatus is the member's report.
type WorkStatus struct {
	Conditions         []metav1.Condition  `json:"conditions"`
	ManifestConditions []ManifestCondition `json:"manifestConditions,omitempty"`
}

// ManifestCondition reports on one manifest. Its conditions carry the generation of the member's object.
type ManifestCondition struct {
	Identifier         Identifier          `json:"identifier"`
	Conditions         []metav1.Condition  `json:"conditions"`
	DriftDetails       *DriftDetails       `json:"driftDetails,omitempty"`
	DiffDetails        *DiffDetails        `json:"diffDetails,omitempty"`
	BackReportedStatus *BackReportedStatus `json:"backReportedStatus,omitempty"`
}

// Identifier names a manifest's object, as far as that is known.
type Identifier struct {
	// Ordinal is the manifest's index in the Work.
	Ordinal   int    `json:"ordinal"`
	Group     string `json:"group,omitempty"`
	Version   string `json:"version,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// DriftDetails says how a placed object has moved away from its manifest.
type DriftDetails struct {
	ObservationTime                   metav1.Time  `json:"observationTime"`
	ObservedInMemberClusterGeneration int64        `json:"observedInMemberClusterGeneration"`
	FirstDriftedObservedTime          metav1.Time  `json:"firstDriftedObservedTime"`
	ObservedDrifts                    []Difference `json:"observedDrifts,omitempty"`
}

// DiffDetails says how an object that was not applied differs from its manifest.
type DiffDetails struct {
	ObservationTime metav1.Time `json:"observationTime"`
	// ObservedInMemberClusterGeneration is absent if the object is.
	ObservedInMemberClusterGeneration *int64       `json:"observedInMemberClusterGeneration,omitempty"`
	FirstDiffedObservedTime           metav1.Time  `json:"firstDiffedObservedTime"`
	ObservedDiffs                     []Difference `json:"observedDiffs,omitempty"`
}

// Difference is one field that differs. A side that lacks the field has no value.
type Difference struct {
	// Path is a JSON Pointer.
	Path          string `json:"path"`
	ValueInHub    string `json:"valueInHub,omitempty"`
	ValueInMember string `json:"valueInMember,omitempty"`
}

// BackReportedStatus is a copy of a placed object's status.
type BackReportedStatus struct {
	// ObservedStatus has the object's apiVersion, kind and status.
	// +kubebuilder:validation:EmbeddedResource
	// +kubebuilder:pruning:PreserveUnknownFields
	ObservedStatus  runtime.RawExtension `json:"observedStatus,omitempty"`
	ObservationTime metav1.Time          `json:"observationTime"`
}
