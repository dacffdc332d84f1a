// Package toolcache fetches the pinned programs that tests and make targets run,
// and keeps them in the user's cache directory.
package toolcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// Tool is a program at a pinned version.
type Tool struct {
	// Name is the name of the executable.
	Name string

	conda condaPackage // preferred when there is one, since compiling takes minutes
	build source
}

// Path returns the executable, fetching or building it on first use.
// Any number of processes may call it at once.
func (t Tool) Path(ctx context.Context) (string, error) {
	if path, ok := t.inKubebuilderAssets(); ok {
		return path, nil
	}
	from := t.build
	if _, err := exec.LookPath("micromamba"); err == nil && t.conda != "" {
		from = t.conda
	}
	dir, err := ensure(ctx, t.Name, from)
	if err != nil {
		return "", fmt.Errorf("getting %s: %w", t.Name, err)
	}
	return filepath.Join(dir, "bin", t.Name), nil
}

// inKubebuilderAssets uses that directory only if it holds a whole control plane,
// because components from different sources may be several versions apart.
func (t Tool) inKubebuilderAssets() (string, bool) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	names := []string{Etcd.Name, APIServer.Name, ControllerManager.Name, Kubectl.Name}
	if dir == "" || !slices.Contains(names, t.Name) {
		return "", false
	}
	for _, name := range names {
		if !exists(filepath.Join(dir, name)) {
			return "", false
		}
	}
	return filepath.Join(dir, t.Name), true
}

// ensure returns the cache directory that the source has filled.
func ensure(ctx context.Context, name string, from source) (string, error) {
	key, err := from.cacheKey(name)
	if err != nil {
		return "", err
	}
	cache, err := Dir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, key)
	complete := filepath.Join(dir, ".complete")
	if exists(complete) {
		return dir, nil
	}

	lock, err := waitForLock(ctx, dir+".lock", name)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(complete) {
		return dir, nil
	}

	// An interrupted attempt may have left half an installation.
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	cmd, err := from.installCommand(ctx, name, dir)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "Waiting for %s: %s (once; kept in %s)\n", name, from.activity(), cache)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

// waitForLock returns a file whose lock lasts until it is closed or this process ends.
func waitForLock(ctx context.Context, path, name string) (*os.File, error) {
	for announced := false; ; announced = true {
		lock, err := TryLock(path)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return lock, err
		}
		if !announced {
			fmt.Fprintf(os.Stderr, "Waiting for %s: another process is fetching it\n", name)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// TryLock locks the file until it is closed or this process ends.
// It returns [syscall.EWOULDBLOCK] if the lock is taken.
func TryLock(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Dir is where tools are kept.
func Dir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "podfitter"), nil
}

// InCheckout returns the absolute form of a path relative to the root of the
// checkout that holds the working directory.
func InCheckout(path ...string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "tools", "toolcache")) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is not in a checkout of podfitter")
		}
		dir = parent
	}
	return filepath.Join(dir, filepath.Join(path...)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
