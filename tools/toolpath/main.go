// Command toolpath prints the path of each tool it is given, fetching it on first use.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/podfitter/podfitter/tools/toolcache"
)

func main() {
	if err := printPaths(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "toolpath:", err)
		os.Exit(1)
	}
}

func printPaths(ctx context.Context, names []string) error {
	tools := toolcache.All()
	for _, name := range names {
		i := slices.IndexFunc(tools, func(tool toolcache.Tool) bool { return tool.Name == name })
		if i < 0 {
			return fmt.Errorf("no tool is named %q; see tools/toolcache/catalog.go", name)
		}
		path, err := tools[i].Path(ctx)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
