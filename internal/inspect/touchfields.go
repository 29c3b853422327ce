package inspect

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/code"
	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

func declareCode(l *expr.Library) {
	codeType := expr.NewStruct[code.Findings](l, "cepd.Code")
	l.EventField("code", codeType.Type, touchFields, func(v *expr.View) ref.Val { return codeType.Value(&touchesOf(v).code) })
	codeType.Field("deletions", expr.StringList, func(f *code.Findings) ref.Val { return expr.Strings(f.Deletions) })
	codeType.Field("requests", expr.StringList, func(f *code.Findings) ref.Val { return expr.Strings(f.Requests) })
	codeType.Field("dumps_env", types.BoolType, func(f *code.Findings) ref.Val { return types.Bool(f.DumpsEnv) })
}

func commandList(commandType *expr.Struct[shell.Command], commands []*shell.Command) ref.Val {
	values := make([]ref.Val, len(commands))
	for i, c := range commands {
		values[i] = commandType.Value(c)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}

func declareCommands(l *expr.Library) *expr.Struct[shell.Command] {
	commandType := expr.NewStruct[shell.Command](l, "cepd.Command")
	listType := types.NewListType(commandType.Type)
	l.EventField("commands", listType, touchFields, func(v *expr.View) ref.Val { return commandList(commandType, touchesOf(v).Commands) })
	commandType.Field("name", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Name) })
	commandType.Field("args", expr.StringList, func(c *shell.Command) ref.Val { return expr.Strings(c.Args) })
	commandType.Field("subcommand", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Subcommand()) })
	commandType.Field("text", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Text()) })
	commandType.Field("unreadable", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Unreadable) })
	commandType.Field("doubt", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Doubt) })
	commandType.Field("risk", types.StringType, func(c *shell.Command) ref.Val { return types.String(c.Risk) })
	commandType.Field("read_only", types.BoolType, func(c *shell.Command) ref.Val { return types.Bool(c.ReadOnly) })
	commandType.Field("network", types.BoolType, func(c *shell.Command) ref.Val { return types.Bool(c.Network) })
	commandType.Field("kept", types.BoolType, func(c *shell.Command) ref.Val { return types.Bool(c.Kept && len(c.SentTo) == 0) })
	commandType.Field("contained", types.BoolType, func(c *shell.Command) ref.Val { return types.Bool(c.Contained) })
	commandType.Field("dumps_env", types.BoolType, func(c *shell.Command) ref.Val { return types.Bool(c.DumpsEnv) })

	lists := compiledLists(shell.NewList)
	filter := func(name string, keep func(*shell.List, *shell.Command) bool) {
		l.Function(name, []*types.Type{listType, expr.StringList}, listType, func(args ...ref.Val) ref.Val {
			list := lists(args[1])
			return filtered(args[0], func(item ref.Val) bool {
				c, ok := commandType.Target(item)
				return ok && keep(list, c)
			})
		})
		l.SetListPrice(name, filterPrice(lists, func(list *shell.List, item ref.Val) int {
			if c, ok := commandType.Target(item); ok {
				return list.Work(c)
			}
			return 0
		}))
	}
	filter("listed", (*shell.List).Names)
	filter("perhaps_listed", (*shell.List).MayName)
	filter("unlisted", func(l *shell.List, c *shell.Command) bool { return !l.Permits(c) })
	return commandType
}

// pathFields say which of the paths of a call, or of a script, each field gives.
var pathFields = map[string]func(shell.Path) (string, bool){
	"paths":         func(p shell.Path) (string, bool) { return p.Name, true },
	"read_paths":    func(p shell.Path) (string, bool) { return p.Name, p.Read },
	"shown_paths":   func(p shell.Path) (string, bool) { return p.Name, p.Read && !p.Handed },
	"written_paths": func(p shell.Path) (string, bool) { return p.Name, p.Write },
	"written_trees": func(p shell.Path) (string, bool) { return strings.TrimSuffix(p.Name, "/*"), p.Write && p.Tree },
	"trees": func(p shell.Path) (string, bool) {
		if !p.Tree {
			return "", false
		}
		return strings.TrimSuffix(p.Name, "/") + "/**", true
	},
}

func declarePaths(l *expr.Library) {
	for name, pick := range pathFields {
		touchField(l, name, expr.StringList, func(t *touches) ref.Val { return expr.Strings(distinctTexts(t.Paths, pick)) })
	}
	copyType := expr.NewStruct[shell.Path](l, "cepd.Copy")
	copyType.Field("source", types.StringType, func(p *shell.Path) ref.Val { return types.String(p.Name) })
	copyType.Field("destination", types.StringType, func(p *shell.Path) ref.Val { return types.String(p.CopyTo) })
	touchField(l, "copies", types.NewListType(copyType.Type), func(t *touches) ref.Val {
		return copyType.List(slices.DeleteFunc(slices.Clone(t.Paths), func(p shell.Path) bool { return p.CopyTo == "" }))
	})

	lists := compiledLists(filepaths.NewGlobs)
	l.Function("paths_in", []*types.Type{expr.StringList, expr.StringList}, expr.StringList, func(args ...ref.Val) ref.Val {
		if expr.Items(args[0]) == 0 {
			return expr.EmptyList
		}
		globs := lists(args[1])
		return filtered(args[0], func(item ref.Val) bool {
			name, ok := item.(types.String)
			return ok && globs.Has(filepaths.Normal(string(name)))
		})
	})
	l.SetListPrice("paths_in", filterPrice(lists, func(globs *filepaths.Globs, item ref.Val) int {
		name, _ := item.(types.String)
		return globs.Work(string(name))
	}))
}

func declareHosts(l *expr.Library) *expr.Struct[hosts.Endpoint] {
	endpointType := expr.NewStruct[hosts.Endpoint](l, "cepd.Endpoint")
	touchField(l, "hosts", expr.StringList, func(t *touches) ref.Val {
		return expr.Strings(distinctTexts(t.Endpoints, func(e hosts.Endpoint) (string, bool) { return e.Host, e.Host != "" }))
	})
	touchField(l, "endpoints", types.NewListType(endpointType.Type), func(t *touches) ref.Val { return endpointType.List(t.Endpoints) })
	endpointType.Field("url", types.StringType, func(e *hosts.Endpoint) ref.Val { return types.String(e.URL) })
	endpointType.Field("scheme", types.StringType, func(e *hosts.Endpoint) ref.Val { return types.String(e.Scheme) })
	endpointType.Field("host", types.StringType, func(e *hosts.Endpoint) ref.Val { return types.String(e.Host) })
	endpointType.Field("port", types.IntType, func(e *hosts.Endpoint) ref.Val { return types.Int(e.Port) })
	endpointType.Field("private", types.BoolType, func(e *hosts.Endpoint) ref.Val { return types.Bool(e.Private) })
	endpointType.Field("loopback", types.BoolType, func(e *hosts.Endpoint) ref.Val { return types.Bool(e.Loopback) })
	endpointType.Field("metadata", types.BoolType, func(e *hosts.Endpoint) ref.Val { return types.Bool(e.Metadata) })
	endpointType.Field("contained", types.BoolType, func(e *hosts.Endpoint) ref.Val { return types.Bool(e.Contained) })
	endpointType.Field("unreadable", types.BoolType, func(e *hosts.Endpoint) ref.Val { return types.Bool(e.Unreadable) })

	lists := compiledLists(hosts.NewDomains)
	l.Function("in_domains", []*types.Type{types.StringType, expr.StringList}, types.BoolType, func(args ...ref.Val) ref.Val {
		return types.Bool(lists(args[1]).Has(string(args[0].(types.String))))
	})
	l.SetListPrice("in_domains", lookUpPrice)
	l.Function("urls", []*types.Type{types.StringType}, expr.StringList, func(args ...ref.Val) ref.Val {
		return expr.Strings(hosts.Find(string(args[0].(types.String))))
	})
	return endpointType
}

func filtered(list ref.Val, keep func(ref.Val) bool) ref.Val {
	var kept []ref.Val
	for i := range expr.Items(list) {
		if item := list.(traits.Lister).Get(types.Int(i)); keep(item) {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		return expr.EmptyList
	}
	return types.NewRefValList(types.DefaultTypeAdapter, kept)
}

// maxCompiledBytes bounds what one cache of compiled lists holds before it starts afresh.
const maxCompiledBytes = 16 << 20

// compiledLists caches compile by a list's identity, which for a named or literal list never changes.
func compiledLists[T any](compile func([]string) *T) func(ref.Val) *T {
	var (
		lock  sync.RWMutex
		known = map[ref.Val]*T{}
		bytes int
	)
	return func(list ref.Val) *T {
		lock.RLock()
		compiled := known[list]
		lock.RUnlock()
		if compiled != nil {
			return compiled
		}
		const overhead = 256
		var entries []string
		size := overhead
		for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True; {
			// YAML reads the command "true" as a boolean.
			entry, _ := it.Next().ConvertToType(types.StringType).(types.String)
			entries, size = append(entries, string(entry)), size+len(entry)+overhead
		}
		compiled = compile(entries)
		lock.Lock()
		defer lock.Unlock()
		if bytes > maxCompiledBytes {
			known, bytes = map[ref.Val]*T{}, 0
		}
		known[list], bytes = compiled, bytes+min(size, maxCompiledBytes/4)
		return compiled
	}
}
