package work

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/podfitter/podfitter/api/cluster/v1beta1"
	placement "github.com/podfitter/podfitter/api/placement/v1beta1"
	"github.com/podfitter/podfitter/test/controlplane"
)

// link is one applier, between a hub and a member.
type link struct {
	hub, member              *controlplane.ControlPlane
	memberName, hubNamespace string
	hubKubeconfig, hubToken  string
	manager                  *controlplane.Manager
}

func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:6]) }

func startLink(ctx context.Context, hub, member *controlplane.ControlPlane) (*link, error) {
	l, err := newLink(ctx, hub, member)
	if err != nil {
		return nil, err
	}
	return l, l.manager.Start(ctx)
}

func newLink(ctx context.Context, hub, member *controlplane.ControlPlane) (l *link, err error) {
	l = &link{hub: hub, member: member, memberName: unique("m")}
	l.hubNamespace = placement.MemberNamespace(l.memberName)
	if l.manager, err = member.NewManager(ctx, controlplane.ManagerOptions{ClusterAdmin: true}); err != nil {
		return nil, err
	}
	l.hubKubeconfig = filepath.Join(filepath.Dir(l.manager.Kubeconfig), "hub")
	l.manager.Options.Args = []string{"--features=work", "--member-name=" + l.memberName, "--hub-kubeconfig=" + l.hubKubeconfig, "--prune-grace=1s"}
	if err := hub.CreateNamespace(ctx, l.hubNamespace); err != nil {
		return nil, err
	}
	return l, l.issueHubCredentials(ctx, "member")
}

// issueHubCredentials makes an account with the role that a KubeFleet hub gives its members.
func (l *link) issueHubCredentials(ctx context.Context, name string) error {
	meta := metav1.ObjectMeta{Namespace: l.hubNamespace, Name: name}
	account := &corev1.ServiceAccount{ObjectMeta: meta}
	for _, object := range []client.Object{
		account,
		&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{placement.GroupVersion.Group, cluster.GroupVersion.Group}, Resources: []string{"*"}, Verbs: []string{"*"}},
			{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"*"}},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: l.hubNamespace, Name: name}},
		},
	} {
		if err := l.hub.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	request := &authenticationv1.TokenRequest{}
	if err := l.hub.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return err
	}
	l.hubToken = request.Status.Token
	return writeKubeconfig(l.hubKubeconfig, l.hub.Config.Host, l.hub.Config.CAData, l.hubToken)
}

func writeKubeconfig(path, server string, authority []byte, token string) error {
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"it": {Server: server, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"it": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"it": {Cluster: "it", AuthInfo: "it"}},
		CurrentContext: "it",
	}, path+".new")
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// interpose points a kubeconfig at a proxy, which hands each request to around.
func interpose(t *testing.T, kubeconfig string, around func(w http.ResponseWriter, r *http.Request, forward http.Handler)) *httptest.Server {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	forward.FlushInterval = -1
	forward.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { around(w, r, forward) }))
	t.Cleanup(func() {
		_ = proxy.Config.Close() // Close would wait for the watches
	})
	require.NoError(t, writeKubeconfig(kubeconfig, proxy.URL, nil, ""))
	return proxy
}
