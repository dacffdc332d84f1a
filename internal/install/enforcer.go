package install

const (
	// EnforcerName is shared by the DaemonSet that enforces network policy, and its ServiceAccount.
	EnforcerName = Name + "-node"
	// EnforcerComponent is the value of app.kubernetes.io/component on its pods.
	EnforcerComponent = "node"
)
