package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfitter/podfitter/certs/serving"
	"github.com/podfitter/podfitter/internal/install"
)

const day = 24 * time.Hour

// managerOptions are the flags of `podfitter manager`.
type managerOptions struct {
	cluster       clusterFlags
	features      install.Features
	scope         install.Scope
	certificate   serving.Options
	leaderElect   bool
	shutdownDelay time.Duration

	webhookURL     string
	webhookAddress string
	probeAddress   string
	metricsAddress string
	pprofAddress   string

	log     logOptions
	feature featureOptions
	work    workOptions
	policy  policyOptions
}

func (o *managerOptions) addFlags(flags *pflag.FlagSet) {
	o.features = install.Features{AuthProxy: true, ConfigHash: true}
	o.certificate.Source = serving.SelfSigned

	flags.Var(&o.features, "features", "comma-separated features to run")
	flags.StringSliceVar(&o.scope.Namespaces, "namespaces", nil, "comma-separated namespaces to serve (default all)")
	addSystemNamespaceFlag(flags, &o.scope.SystemNamespace)
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "elect one replica to run the reconcilers; every replica serves admission")
	flags.DurationVar(&o.shutdownDelay, "shutdown-delay", 5*time.Second, "how long to keep serving after SIGTERM while traffic moves away; 0 by default with --webhook-url")

	flags.Var(oneOf(&o.certificate.Source, serving.SelfSigned, serving.CertManager), "cert-source", "who issues the serving certificate")
	flags.DurationVar(&o.certificate.Validity, "cert-validity", 90*day, "life of a self-signed serving certificate")
	flags.DurationVar(&o.certificate.AuthorityValidity, "ca-validity", 5*365*day, "life of a self-signed CA")
	flags.DurationVar(&o.certificate.PropagationDelay, "cert-propagation-delay", 5*time.Second, "how long a new CA is in caBundle before its certificate is served")

	flags.StringVar(&o.webhookURL, "webhook-url", "", "run outside the cluster, and register webhooks at this https://HOST:PORT")
	flags.StringVar(&o.webhookAddress, "webhook-bind-address", ":9443", "address of the webhook server; follows --webhook-url by default")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz; 0 is off")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8443", "address of /metrics, over HTTPS; 0 is off")
	flags.StringVar(&o.pprofAddress, "pprof-bind-address", "0", "address of /debug/pprof; 0 is off")

	o.log.addFlags(flags)
	o.feature.addFlags(flags)
	o.work.addFlags(flags)
	o.policy.addFlags(flags)
}

// complete checks the flags, and fills in what follows from them.
func (o *managerOptions) complete(flags *pflag.FlagSet) error {
	if err := o.completeScope(); err != nil {
		return err
	}
	if err := errors.Join(o.feature.completeProxyFlags(), o.feature.rollouts.Validate(), o.work.complete(flags, o.features, o.scope), o.policy.complete(flags, o.features, o.scope), o.feature.cni.complete(flags, o.features, o.scope)); err != nil {
		return err
	}
	service := install.Name + "." + o.scope.SystemNamespace + ".svc"
	o.certificate.Namespace, o.certificate.Hosts = o.scope.SystemNamespace, []string{service}

	if o.webhookURL != "" {
		address, err := parseWebhookURL(o.webhookURL)
		if err != nil {
			return fmt.Errorf("--webhook-url %q: %w", o.webhookURL, err)
		}
		o.webhookURL, o.certificate.Hosts = "https://"+address.Host, []string{address.Hostname()}
		if !flags.Changed("webhook-bind-address") {
			o.webhookAddress = bindAddressFor(address)
		}
		if !flags.Changed("shutdown-delay") {
			o.shutdownDelay = 0
		}
	}

	_, port, err := net.SplitHostPort(o.webhookAddress)
	if err == nil {
		err = checkPort(port)
	}
	if err != nil {
		return fmt.Errorf("--webhook-bind-address %q: %w", o.webhookAddress, err)
	}
	if o.shutdownDelay < 0 {
		return errors.New("--shutdown-delay must not be negative")
	}
	return o.certificate.Validate()
}

func (o *managerOptions) completeScope() error {
	if err := checkNamespace("--system-namespace", o.scope.SystemNamespace); err != nil {
		return err
	}
	for i, namespace := range o.scope.Namespaces {
		namespace = strings.TrimSpace(namespace)
		if err := checkNamespace("--namespaces", namespace); err != nil {
			return err
		}
		o.scope.Namespaces[i] = namespace
	}
	slices.Sort(o.scope.Namespaces)
	o.scope.Namespaces = slices.Compact(o.scope.Namespaces)
	if len(o.scope.Namespaces) > 0 && !slices.ContainsFunc(o.scope.Namespaces, o.scope.Serves) {
		return fmt.Errorf("--namespaces leaves nothing to serve: %s are never intercepted", strings.Join(o.scope.Exempt(), " and "))
	}
	return nil
}

func checkNamespace(flag, name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return fmt.Errorf("%s: %q is not a namespace name: %s", flag, name, problems[0])
	}
	return nil
}

func parseWebhookURL(raw string) (*url.URL, error) {
	address, err := url.Parse(raw)
	if err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil || strings.Contains(address.Host, "%") ||
		strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("use the form https://HOST:PORT")
	}
	return address, checkPort(cmp.Or(address.Port(), "443"))
}

// bindAddressFor listens on the URL's port, and stays off the network if the URL does.
func bindAddressFor(address *url.URL) string {
	host := address.Hostname()
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		host = ""
	}
	return net.JoinHostPort(host, cmp.Or(address.Port(), "443"))
}

func checkPort(text string) error {
	if port, err := strconv.Atoi(text); err != nil || port < 1 || port > 65535 {
		return errors.New("the port must be from 1 to 65535")
	}
	return nil
}
