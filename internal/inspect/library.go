// Package inspect reads what an event means: the commands, paths and hosts of a
// call, the secrets in a text, and where a value came from. This package hands
// that knowledge to patterns, as fields and functions; its folders do the reading.
//
// It is as pure as the engine: it opens no file, and looks up no host.
package inspect

import (
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/infer"
)

// Library returns everything that a pattern's expressions may use.
func Library() *expr.Library {
	l := expr.NewLibrary()
	declareContent(l)
	declareRepetition(l)
	declareDataFlow(l)
	declarePlants(l)
	declarePaths(l)
	declareScripts(l, declareCommands(l), declareHosts(l), declareEffects(l))
	declareCode(l)
	return l
}

// Labels are those that mean something without any pattern naming them.
var Labels = []string{
	"shell", "powershell", "cmd", "code", "file", "spawn", "message",
	infer.Network, infer.Write, infer.External, infer.Destructive, infer.Untrusted, infer.Private, infer.Memory, infer.Receipt, infer.Routine,
}
