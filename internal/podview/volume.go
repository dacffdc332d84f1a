package podview

// Volume is a view of corev1.Volume.
type Volume struct {
	Name      string     `json:"name"`
	EmptyDir  *struct{}  `json:"emptyDir,omitzero"`
	ConfigMap *Files     `json:"configMap,omitzero"`
	Secret    *Files     `json:"secret,omitzero"`
	Projected *Projected `json:"projected,omitzero"`

	AzureFile  *Driver `json:"azureFile,omitzero"`
	CephFS     *Driver `json:"cephfs,omitzero"`
	Cinder     *Driver `json:"cinder,omitzero"`
	CSI        *Driver `json:"csi,omitzero"`
	FlexVolume *Driver `json:"flexVolume,omitzero"`
	ISCSI      *Driver `json:"iscsi,omitzero"`
	RBD        *Driver `json:"rbd,omitzero"`
	ScaleIO    *Driver `json:"scaleIO,omitzero"`
	StorageOS  *Driver `json:"storageos,omitzero"`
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
