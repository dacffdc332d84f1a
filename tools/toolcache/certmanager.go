package toolcache

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// CertManagerCRDs returns the directory of the CRDs that go with [CertManager].
func CertManagerCRDs(ctx context.Context) (string, error) {
	module, err := InCheckout("tools", "certmanager")
	if err != nil {
		return "", err
	}
	cmd := Go(ctx, "-C", module, "mod", "download", "-json", "github.com/cert-manager/cert-manager")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(output, &downloaded); err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return filepath.Join(downloaded.Dir, "deploy", "crds"), nil
}
