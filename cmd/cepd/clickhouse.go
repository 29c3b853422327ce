package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/cepd/cepd/internal/archive/localch"
)

type clickhouseCommand struct {
	Install clickhouseInstall `cmd:"" help:"Download ClickHouse's embedded build into your user folder."`
	DSN     clickhouseDSN     `cmd:"" name:"dsn" help:"Print the read-only DSN of a daemon's local ClickHouse, for other SQL clients."`
}

type clickhouseInstall struct {
	Registry string `placeholder:"URL" help:"The npm registry to download from. The default is npm's own setting."`
	Tarball  string `type:"existingfile" placeholder:"FILE" help:"Install this file, from 'npm pack', in place of a download."`
}

func (c *clickhouseInstall) Run(ctx context.Context) error {
	path, err := localch.Install(ctx, localch.InstallOptions{
		Registry: c.Registry,
		Tarball:  c.Tarball,
		Progress: func(size int64) io.Writer {
			const doing = "Installing ClickHouse"
			if term.IsTerminal(int(os.Stderr.Fd())) {
				return progressbar.DefaultBytes(size, doing)
			}
			fmt.Fprintln(os.Stderr, doing+"...")
			return io.Discard
		},
	})
	if err == nil {
		fmt.Printf("ClickHouse (chDB %s) is installed at %s\n", localch.Version, path)
	}
	return err
}

type clickhouseDSN struct {
	Data string `default:"./cepd-data" placeholder:"DIR" help:"The daemon's data folder."`
}

func (c *clickhouseDSN) Run() error {
	dsn, err := localch.AuditorDSN(c.Data)
	if err == nil {
		fmt.Println(dsn)
	}
	return err
}
