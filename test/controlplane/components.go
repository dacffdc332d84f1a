package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/podfitter/podfitter/tools/toolcache"
)

// run starts a component. It holds nothing worth a graceful shutdown, so Stop kills it.
func (c *ControlPlane) run(ctx context.Context, tool toolcache.Tool, args ...string) (*process, error) {
	path, err := tool.Path(ctx)
	if err != nil {
		return nil, err
	}
	p, err := startProcess(c.path(tool.Name+".log"), nil, path, args...)
	if err != nil {
		return nil, err
	}
	c.onStop(p.kill)
	return p, nil
}

func (c *ControlPlane) startEtcd(ctx context.Context) (url string, err error) {
	address, err := c.ReserveAddress(ctx)
	if err != nil {
		return "", err
	}
	url = "http://" + address
	etcd, err := c.run(ctx, toolcache.Etcd,
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+url,
		"--advertise-client-urls="+url,
		"--listen-peer-urls=http://127.0.0.1:0",
		"--unsafe-no-fsync",
	)
	if err != nil {
		return "", err
	}
	return url, etcd.waitUntil(ctx, func(ctx context.Context) error { return probe(ctx, url+"/health") })
}

func (c *ControlPlane) startAPIServer(ctx context.Context, etcdURL string) error {
	address, err := c.ReserveAddress(ctx)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if err := c.writeCredentials(host, "https://"+address); err != nil {
		return err
	}
	c.apiServer, err = c.run(ctx, toolcache.APIServer,
		"--etcd-servers="+etcdURL,
		"--bind-address="+host,
		"--secure-port="+port,
		// Endpoints may not be on loopback, and there may be no other interface.
		"--advertise-address="+host,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.path("serving.crt"),
		"--tls-private-key-file="+c.path("serving.key"),
		"--token-auth-file="+c.path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://"+address,
		"--service-account-key-file="+c.path("service-accounts.key"),
		"--service-account-signing-key-file="+c.path("service-accounts.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		// No controller here would lift the taint that this puts on a new node.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--audit-policy-file="+c.path("audit-policy.yaml"),
		"--audit-log-path="+c.path(auditLog),
		"--audit-log-maxsize=10000",
	)
	if err != nil {
		return err
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Client, err = NewClient(c.Config); err != nil {
		return err
	}
	return c.apiServer.waitUntil(ctx, c.apiServerReady)
}

func (c *ControlPlane) apiServerReady(ctx context.Context) error {
	return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// RestartAPIServer kills the API server, and returns once a new one is ready at the same address.
// The controller manager starts anew too, since its watches could take minutes to return.
func (c *ControlPlane) RestartAPIServer(ctx context.Context, downtime time.Duration) error {
	c.apiServer.kill()
	c.controllerManager.kill()
	time.Sleep(downtime)
	server, err := c.run(ctx, toolcache.APIServer, c.apiServer.cmd.Args[1:]...)
	if err != nil {
		return err
	}
	c.apiServer = server
	if err := server.waitUntil(ctx, c.apiServerReady); err != nil {
		return err
	}
	controllers, err := c.run(ctx, toolcache.ControllerManager, c.controllerManager.cmd.Args[1:]...)
	if err == nil {
		c.controllerManager = controllers
	}
	return err
}

// writeCredentials writes the files that the API server reads, and the administrator's kubeconfig.
func (c *ControlPlane) writeCredentials(host, url string) error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	c.Config = &rest.Config{
		Host:        url,
		BearerToken: token,
		CAData:      servingCert,
		QPS:         -1,
	}
	c.Kubeconfig = c.path("kubeconfig")
	return errors.Join(
		os.WriteFile(c.path("serving.crt"), servingCert, 0o600),
		os.WriteFile(c.path("serving.key"), servingKey, 0o600),
		os.WriteFile(c.path("service-accounts.key"), signingKey, 0o600),
		os.WriteFile(c.path("tokens.csv"), fmt.Appendf(nil, "%s,admin,admin,system:masters\n", token), 0o600),
		os.WriteFile(c.path("audit-policy.yaml"), []byte(auditPolicy), 0o600),
		c.writeKubeconfig(c.Kubeconfig, token),
	)
}

func (c *ControlPlane) writeKubeconfig(path, token string) error {
	const name = "podfitter"
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return clientcmd.WriteToFile(*config, path)
}

func (c *ControlPlane) startControllerManager(ctx context.Context) (err error) {
	c.controllerManager, err = c.run(ctx, toolcache.ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=deployment,replicaset,statefulset,daemonset,job,cronjob,garbagecollector,namespace,serviceaccount,disruption",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=2000",
		"--kube-api-burst=4000",
	)
	if err != nil {
		return err
	}
	return c.CreateNamespace(ctx, metav1.NamespaceDefault)
}

func (c *ControlPlane) startCertManager(ctx context.Context) error {
	address, err := c.ReserveAddress(ctx)
	if err != nil {
		return err
	}
	certManager, err := c.run(ctx, toolcache.CertManager, "-kubeconfig="+c.Kubeconfig, "-ready-address="+address)
	if err != nil {
		return err
	}
	return certManager.waitUntil(ctx, func(ctx context.Context) error { return probe(ctx, "http://"+address) })
}
