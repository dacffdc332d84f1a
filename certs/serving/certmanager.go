package serving

import (
	"context"
	"errors"
	"fmt"
	"net"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/podfitter/podfitter/internal/install"
)

// RequestCertificate does the chart's job for a manager outside the cluster: it
// asks cert-manager for a certificate for hosts. An issuer that someone has
// since chosen on the Certificate is kept.
func RequestCertificate(ctx context.Context, c client.Client, namespace string, hosts []string) error {
	object := metav1.ObjectMeta{Namespace: namespace, Name: install.Name, Labels: install.Labels()}
	err := c.Create(ctx, &certmanagerv1.Issuer{
		ObjectMeta: object,
		Spec:       certmanagerv1.IssuerSpec{IssuerConfig: certmanagerv1.IssuerConfig{SelfSigned: &certmanagerv1.SelfSignedIssuer{}}},
	})
	if meta.IsNoMatchError(err) {
		return errors.New("cert-manager is not installed: install it, or pass --cert-source self-signed")
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating Issuer %s/%s: %w", namespace, install.Name, err)
	}

	err = retry.OnError(retry.DefaultRetry, apierrors.IsAlreadyExists, func() error {
		certificate := &certmanagerv1.Certificate{ObjectMeta: object}
		_, err := controllerutil.CreateOrPatch(ctx, c, certificate, func() error {
			describeCertificate(&certificate.Spec, hosts)
			return nil
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("applying Certificate %s/%s: %w", namespace, install.Name, err)
	}
	return nil
}

func describeCertificate(spec *certmanagerv1.CertificateSpec, hosts []string) {
	if spec.IssuerRef.Name == "" {
		spec.IssuerRef = cmmeta.IssuerReference{Kind: certmanagerv1.IssuerKind, Name: install.Name}
		spec.CommonName = install.Name
		spec.PrivateKey = &certmanagerv1.CertificatePrivateKey{
			Algorithm: certmanagerv1.ECDSAKeyAlgorithm, RotationPolicy: certmanagerv1.RotationPolicyAlways,
		}
	}
	spec.SecretName = install.IssuedSecret
	spec.DNSNames, spec.IPAddresses = nil, nil
	for _, host := range hosts {
		if net.ParseIP(host) != nil {
			spec.IPAddresses = append(spec.IPAddresses, host)
		} else {
			spec.DNSNames = append(spec.DNSNames, host)
		}
	}
}
