package podview

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// Volume is a view of corev1.Volume.
type Volume struct {
	Name      string     `json:"name"`
	EmptyDir  *struct{}  `json:"emptyDir,omitempty"`
	ConfigMap *Files     `json:"configMap,omitempty"`
	Secret    *Files     `json:"secret,omitempty"`
	Projected *Projected `json:"projected,omitempty"`

	AzureFile  *Driver `json:"azureFile,omitempty"`
	CephFS     *Driver `json:"cephfs,omitempty"`
	Cinder     *Driver `json:"cinder,omitempty"`
	CSI        *Driver `json:"csi,omitempty"`
	FlexVolume *Driver `json:"flexVolume,omitempty"`
	ISCSI      *Driver `json:"iscsi,omitempty"`
	RBD        *Driver `json:"rbd,omitempty"`
	ScaleIO    *Driver `json:"scaleIO,omitempty"`
	StorageOS  *Driver `json:"storageos,omitempty"`
}

// EncodedVolume is a whole volume, ready for a patch, with its view.
type EncodedVolume struct {
	View Volume
	JSON json.RawMessage
}

// EncodeVolume prepares a volume for a patch.
func EncodeVolume(volume *corev1.Volume) *EncodedVolume {
	view, encoded := convert[Volume](volume)
	return &EncodedVolume{view, encoded}
}

// Files presents a ConfigMap or Secret as files. Only Secret volumes use SecretName.
type Files struct {
	Name       string `json:"name"`
	SecretName string `json:"secretName"`
	Items      []Item `json:"items"`
	Optional   bool   `json:"optional"`
}

// Item presents one key at a path.
type Item struct {
	Key  string `json:"key"`
	Path string `json:"path"`
}

// Projected is a view of corev1.ProjectedVolumeSource.
type Projected struct {
	Sources []Projection `json:"sources"`
}

// Projection is a view of corev1.VolumeProjection.
type Projection struct {
	ConfigMap *Files `json:"configMap"`
	Secret    *Files `json:"secret"`
}

// Driver covers the three spellings that storage drivers have for their credentials.
type Driver struct {
	SecretName           string `json:"secretName"`
	SecretRef            Named  `json:"secretRef"`
	NodePublishSecretRef Named  `json:"nodePublishSecretRef"`
}

// Named is a view of corev1.LocalObjectReference.
type Named struct {
	Name string `json:"name"`
}

// DriverSecret names the Secret that the volume is mounted with, if any.
func (v *Volume) DriverSecret() string {
	for _, driver := range [...]*Driver{v.AzureFile, v.CephFS, v.Cinder, v.CSI, v.FlexVolume, v.ISCSI, v.RBD, v.ScaleIO, v.StorageOS} {
		if driver != nil {
			return driver.SecretName + driver.SecretRef.Name + driver.NodePublishSecretRef.Name
		}
	}
	return ""
}
