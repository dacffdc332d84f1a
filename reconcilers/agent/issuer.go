package agent

import (
	"context"
	"fmt"
	"net"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	agentv1 "github.com/podfitter/podfitter/api/agent/v1alpha1"
	"github.com/podfitter/podfitter/internal/elasticagent"
)

const (
	maxCommonNameLength = 64
	// certificateRecheck stands in for a watch, since the CRD may come and go.
	certificateRecheck = 10 * time.Minute
)

// issuerSource has cert-manager deliver to a Secret that no pod mounts, because it
// would replace the certificate before agents trust a new CA.
func (p *pass) issuerSource(ctx context.Context, issuer cmmeta.IssuerReference, hosts []string) (source, error) {
	// Claiming the Secret first keeps cert-manager from overwriting someone else's.
	issued, err := p.putSecret(ctx, elasticagent.IssuedSecret, nil)
	if err != nil {
		return source{}, err
	}
	certificate := &certmanagerv1.Certificate{
		APIVersion: certmanagerv1.SchemeGroupVersion.String(), Kind: certmanagerv1.CertificateKind,
		ObjectMeta: p.agent.Child(p.agent.ServiceName()),
		Spec: certmanagerv1.CertificateSpec{
			SecretName: issued.Name, IssuerRef: issuer, CommonName: p.agent.CommonName(),
			Usages:     []certmanagerv1.KeyUsage{certmanagerv1.UsageDigitalSignature, certmanagerv1.UsageServerAuth, certmanagerv1.UsageClientAuth},
			PrivateKey: &certmanagerv1.CertificatePrivateKey{Algorithm: certmanagerv1.ECDSAKeyAlgorithm, RotationPolicy: certmanagerv1.RotationPolicyAlways},
		},
	}
	if len(certificate.Spec.CommonName) > maxCommonNameLength {
		certificate.Spec.CommonName = p.agent.ServiceName()
	}
	for _, host := range hosts {
		if net.ParseIP(host) != nil {
			certificate.Spec.IPAddresses = append(certificate.Spec.IPAddresses, host)
		} else {
			certificate.Spec.DNSNames = append(certificate.Spec.DNSNames, host)
		}
	}
	p.lookAgain(certificateRecheck)
	if _, err := p.ensure(ctx, certificate, nil); meta.IsNoMatchError(err) {
		return source{}, holdf(agentv1.ReasonNoCertificate, "cert-manager is not installed; install it, or remove annotation %s", agentv1.IssuerAnnotation)
	} else if err != nil {
		return source{}, err
	}
	return p.adopted(issued.Data, fmt.Sprintf("waiting for cert-manager (see kubectl describe certificate -n %s %s)", certificate.Namespace, certificate.Name), hosts), nil
}

// removeCertificate must come before its Secret is removed, or cert-manager would make that anew.
func (p *pass) removeCertificate(ctx context.Context) error {
	certificate := &certmanagerv1.Certificate{}
	err := p.client.Get(ctx, types.NamespacedName{Namespace: p.agent.Namespace, Name: p.agent.ServiceName()}, certificate)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading Certificate %s: %w", p.agent.ServiceName(), err)
	}
	return p.writer().remove(ctx, certificate)
}
