// Command demo starts cepd on free ports, plays scripted agents that obey its
// commands, and audits the archive. Run it with `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

func main() {
	cepd := flag.String("cepd", "cepd", "the program to run")
	flag.Parse()
	forgetSettings()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	err := run(ctx, os.Stdout, *cepd)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

var audits = []string{
	"SELECT agent, action, pattern FROM commands WHERE action != 'warn' ORDER BY position",
	"SELECT agent, count() AS events, countIf(status = 'refused') AS refused\nFROM events WHERE kind != 'ack' GROUP BY agent ORDER BY min(position)",
	"SELECT text FROM events WHERE agent = 'ops' AND kind = 'output' ORDER BY position",
}

func run(ctx context.Context, out io.Writer, cepd string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	d, err := startDaemon(ctx, cepd)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	fmt.Fprintf(out, "cepd is running with the builtin patterns, NATS at %s and a local ClickHouse.\n", d.nats)

	for _, s := range scripts {
		fmt.Fprintf(out, "\n== %s: %s\n", s.agent, s.title)
		if err := s.perform(ctx, out, d.nats); err != nil {
			return fmt.Errorf("agent %s: %w", s.agent, err)
		}
	}

	fmt.Fprintln(out, "\n== The audit")
	if err := d.awaitArchived(ctx, len(scripts)); err != nil {
		return err
	}
	for _, query := range audits {
		rows, err := d.audit(ctx, "--sql", query)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n$ cepd audit --sql \"%s\"\n%s", strings.ReplaceAll(query, "\n", "\n    "), rows)
	}
	return nil
}
