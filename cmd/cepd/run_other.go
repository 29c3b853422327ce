//go:build !unix

package main

import "errors"

type runCommand struct {
	Command []string `arg:"" optional:"" passthrough:"all"`
}

func (*runCommand) Run() error {
	return errors.New("cepd run needs process groups, which Windows lacks: use it inside WSL")
}
