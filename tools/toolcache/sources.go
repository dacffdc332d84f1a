package toolcache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A source installs the tool called name as dir/bin/name.
type source interface {
	// cacheKey changes whenever the installed files would.
	cacheKey(name string) (string, error)
	installCommand(ctx context.Context, name, dir string) (*exec.Cmd, error)
	activity() string
}

// condaPackage is a conda-forge package, as name=version.
type condaPackage string

func (p condaPackage) cacheKey(string) (string, error) {
	return "conda-" + strings.ReplaceAll(string(p), "=", "-"), nil
}

func (p condaPackage) installCommand(ctx context.Context, _, dir string) (*exec.Cmd, error) {
	return exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet",
		"--prefix", dir, "--channel", "conda-forge", string(p)), nil
}

func (p condaPackage) activity() string { return "installing " + string(p) + " from conda-forge" }

// goInstall is a Go command, as package@version.
type goInstall string

func (p goInstall) cacheKey(name string) (string, error) {
	_, version, _ := strings.Cut(string(p), "@")
	return name + "-" + version, nil
}

func (p goInstall) installCommand(ctx context.Context, _, dir string) (*exec.Cmd, error) {
	cmd := Go(ctx, "install", string(p))
	cmd.Env = append(cmd.Env, "GOBIN="+filepath.Join(dir, "bin"))
	return cmd, nil
}

func (p goInstall) activity() string { return "compiling " + string(p) + ", which can take minutes" }

// goBuild is a Go command that a module under tools/ pins.
type goBuild struct {
	module  string
	pkg     string
	ldflags string
}

func (b goBuild) cacheKey(name string) (string, error) {
	dir, err := InCheckout("tools", b.module)
	if err != nil {
		return "", err
	}
	files, err := filepath.Glob(filepath.Join(dir, b.pkg, "*.go"))
	if err != nil {
		return "", err
	}
	inputs := []byte(b.pkg + b.ldflags)
	for _, file := range append(files, filepath.Join(dir, "go.mod")) {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, content...)
	}
	return fmt.Sprintf("%s-%.6x", name, sha256.Sum256(inputs)), nil
}

func (b goBuild) installCommand(ctx context.Context, name, dir string) (*exec.Cmd, error) {
	module, err := InCheckout("tools", b.module)
	if err != nil {
		return nil, err
	}
	return Go(ctx, "build", "-C", module, "-ldflags", "-s -w "+b.ldflags, "-o", filepath.Join(dir, "bin", name), b.pkg), nil
}

func (b goBuild) activity() string {
	return "compiling it from tools/" + b.module + ", which can take minutes"
}

// Go returns a go command with cgo off, so that what it builds runs in an empty
// image and shares the build cache of every make target.
func Go(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return cmd
}
