package controlplane

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/podfitter/podfitter/internal/install"
	"github.com/podfitter/podfitter/tools/toolcache"
)

// RenderChart returns the chart's objects, without its hooks. Values are as for helm --set.
func RenderChart(ctx context.Context, values ...string) ([]*unstructured.Unstructured, error) {
	helm, err := toolcache.Helm.Path(ctx)
	if err != nil {
		return nil, err
	}
	chart, err := toolcache.InCheckout("config", "chart")
	if err != nil {
		return nil, err
	}
	var problems strings.Builder
	cmd := exec.CommandContext(ctx, helm, "template", install.Name, chart, "--no-hooks",
		"--namespace", install.DefaultSystemNamespace, "--set", strings.Join(values, ","))
	cmd.Stderr = &problems
	manifest, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("rendering the chart: %w\n%s", err, &problems)
	}
	return DecodeManifest(manifest)
}

// ApplyRBAC applies the roles and bindings that the chart has with these values.
func (c *ControlPlane) ApplyRBAC(ctx context.Context, values ...string) error {
	objects, err := RenderChart(ctx, values...)
	if err != nil {
		return err
	}
	return c.Apply(ctx, "", slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().Group != rbacv1.GroupName
	})...)
}
