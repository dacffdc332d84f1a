package toolcache

const (
	condaKubernetesVersion = "1.34.3"
	helmVersion            = "4.2.0"
	kindVersion            = "0.34.0"
	linterVersion          = "2.16.0"

	// Clients read the server's version, and an unstamped build reports v0.0.0.
	// This is the version that tools/kubernetes/go.mod requires.
	kubernetesVersionFlags = "-X k8s.io/component-base/version.gitVersion=v1.37.4" +
		" -X k8s.io/component-base/version.gitMajor=1" +
		" -X k8s.io/component-base/version.gitMinor=37"
)

// The tools that tests and make targets run.
var (
	// Etcd has no conda-forge source, as that build is too old for streamed lists.
	Etcd = Tool{
		Name:  "etcd",
		build: goBuild{module: "etcd", pkg: "go.etcd.io/etcd/server/v3"},
	}
	APIServer         = kubernetesTool("kube-apiserver", "kubernetes-server")
	ControllerManager = kubernetesTool("kube-controller-manager", "kubernetes-server")
	Kubectl           = kubernetesTool("kubectl", "kubernetes-client")

	// CertManager runs cert-manager's own controllers in one process.
	CertManager = Tool{
		Name:  "cert-manager",
		build: goBuild{module: "certmanager", pkg: "."},
	}
	CloudSQLProxy = Tool{
		Name:  "cloud-sql-proxy",
		build: goBuild{module: "cloudsqlproxy", pkg: "github.com/GoogleCloudPlatform/cloud-sql-proxy/v2"},
	}
	OAuth2Proxy = Tool{Name: "oauth2-proxy", build: goBuild{module: "oauth2proxy", pkg: "github.com/oauth2-proxy/oauth2-proxy/v7"}}
	// OIDCIssuer is mockoidc.
	OIDCIssuer = Tool{Name: "oidc-issuer", build: goBuild{module: "oauth2proxy", pkg: "./issuer"}}
	// Cyclonus runs that suite's cases. Its pods hold CyclonusWorker and Agnhost.
	Cyclonus       = Tool{Name: "cyclonus", build: goBuild{module: "cyclonus", pkg: "."}}
	CyclonusWorker = Tool{Name: "cyclonus-worker", build: goBuild{module: "cyclonus", pkg: "./worker"}}
	Agnhost        = Tool{Name: "agnhost", build: goBuild{module: "kubernetes", pkg: "./agnhost"}}

	Helm = Tool{
		Name:  "helm",
		conda: "kubernetes-helm=" + helmVersion,
		build: goInstall("helm.sh/helm/v4/cmd/helm@v" + helmVersion),
	}
	Kind = Tool{
		Name:  "kind",
		build: goInstall("sigs.k8s.io/kind@v" + kindVersion),
	}
	// Linter is always compiled, as it cannot read a newer Go than the one that built it.
	Linter = Tool{
		Name:  "golangci-lint",
		build: goInstall("github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v" + linterVersion),
	}
)

// All lists every tool.
func All() []Tool {
	return []Tool{Etcd, APIServer, ControllerManager, Kubectl, CertManager, CloudSQLProxy, OAuth2Proxy, OIDCIssuer, Cyclonus, CyclonusWorker, Agnhost, Helm, Kind, Linter}
}

func kubernetesTool(name string, shippedIn condaPackage) Tool {
	return Tool{
		Name:  name,
		conda: shippedIn + "=" + condaKubernetesVersion,
		build: goBuild{module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/" + name, ldflags: kubernetesVersionFlags},
	}
}
