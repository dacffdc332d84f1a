package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

type logOptions struct {
	level, format string
}

func (o *logOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.level, "log-level", "info", "debug, info, warn or error")
	o.format = "json"
	flags.Var(oneOf(&o.format, "json", "text"), "log-format", "format of the log")
}

// setUp sends every library's logs through one handler.
func (o *logOptions) setUp(out io.Writer) error {
	var level slog.Level
	// Offsets such as debug-4 are refused: at that verbosity client-go logs the bodies of Secrets.
	if err := level.UnmarshalText([]byte(o.level)); err != nil || level < slog.LevelDebug {
		return fmt.Errorf("--log-level %q: choose debug, info, warn or error", o.level)
	}
	var handler slog.Handler = slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})
	if o.format == "text" {
		handler = slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})
	}
	slog.SetDefault(slog.New(handler))
	klog.SetSlogLogger(slog.Default())
	logf.SetLogger(logr.FromSlogHandler(handler))
	return nil
}
