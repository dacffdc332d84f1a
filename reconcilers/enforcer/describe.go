package enforcer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/podfitter/podfitter/internal/firewall"
)

// Describe asks the enforcer behind a Unix socket what it enforces for a pod, given as
// NAMESPACE/NAME, or for all of its pods.
func Describe(ctx context.Context, socket, pod string) (string, error) {
	asker := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://enforcer/?pod="+url.QueryEscape(pod), nil)
	if err != nil {
		return "", err
	}
	response, err := asker.Do(request)
	if err != nil {
		return "", fmt.Errorf("no enforcer answers here; run this with kubectl exec in the podfitter-node pod of the pod's node: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return "", errors.New(strings.TrimSpace(string(body)))
	}
	return string(body), err
}

func (e *enforcer) describe(w http.ResponseWriter, request *http.Request) {
	now, wanted := e.state.Load(), request.URL.Query().Get("pod")
	var out strings.Builder
	if now.problem != nil {
		fmt.Fprintf(&out, "Node %s cannot enforce: %v\n", e.NodeName, now.problem)
	} else {
		fmt.Fprintf(&out, "Node %s enforces in %s mode.\n", e.NodeName, e.Mode)
	}
	drops, err := e.table.Drops()
	if err != nil {
		fmt.Fprintln(&out, "The drop counters cannot be read:", err)
	}
	found := wanted == ""
	for i, pod := range now.plan.pods {
		if wanted == "" || wanted == pod.namespace+"/"+pod.name {
			found = true
			describePod(&out, pod, now.plan.Rules.Pods[i], drops)
		}
	}
	if !found {
		const reasons = "the pod is on another node, uses the host's network, or has no address"
		http.Error(w, fmt.Sprintf("this node has no rules for %q: %s\n%s", wanted, reasons, &out), http.StatusNotFound)
		return
	}
	fmt.Fprint(w, out.String())
}

func describePod(out io.Writer, pod plannedPod, rules firewall.Pod, drops firewall.Drops) {
	fmt.Fprintf(out, "\nPod %s/%s %v\n", pod.namespace, pod.name, rules.Addresses)
	if pod.remark != "" {
		fmt.Fprintln(out, " ", pod.remark)
	}
	for _, direction := range firewall.Directions {
		side := rules.Sides[direction]
		if !side.Isolated {
			fmt.Fprintf(out, "  %s: open\n", direction)
			continue
		}
		fmt.Fprintf(out, "  %s: isolated, %d packets dropped\n", direction, drops.Of(rules.UID, direction))
		for _, allowance := range side.Allowed {
			if len(allowance.Grants) == 0 {
				fmt.Fprintf(out, "    %s allows nothing\n", allowance.Policy)
				continue
			}
			fmt.Fprintf(out, "    %s allows\n", allowance.Policy)
			columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, grant := range allowance.Grants {
				fmt.Fprintf(columns, "      %s\t%s\n", grant.Addresses, describePorts(grant.Ports))
			}
			_ = columns.Flush() // It writes to memory.
		}
	}
	for _, entry := range pod.ignored {
		fmt.Fprintln(out, "  ignored:", entry)
	}
}

func describePorts(ports firewall.Ports) string {
	for protocol, number := range protocolNumbers {
		switch {
		case number != ports.Protocol:
		case ports == firewall.AllPorts(number):
			return fmt.Sprintf("%s, all ports", protocol)
		case ports.First == ports.Last:
			return fmt.Sprintf("%s %d", protocol, ports.First)
		default:
			return fmt.Sprintf("%s %d-%d", protocol, ports.First, ports.Last)
		}
	}
	return "all protocols"
}
