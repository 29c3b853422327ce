package effect

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

//go:embed programs/*.yaml
var programFiles embed.FS

// entry is a program as the files give it, under a key that lists its names.
type entry struct {
	Topics string              `yaml:"topics"`  // what a user may call the things that it works on
	Homes  []string            `yaml:"homes"`   // the domains at which its credentials are meant to be used
	Uses   map[string][]string `yaml:",inline"` // forms, by kind
}

type program struct {
	topics []string
	homes  *hosts.Domains
	uses   []use
}

type use struct {
	kind  Kind
	forms []form
}

// programs is read at first use, since a hook links this package and never needs it.
var programs = sync.OnceValue(func() map[string]*program {
	table, err := readPrograms(programFiles)
	if err != nil {
		panic(err) // the files are part of the source
	}
	return table
})

func readPrograms(files fs.FS) (map[string]*program, error) {
	table := map[string]*program{}
	names, _ := fs.Glob(files, "programs/*.yaml")
	for _, file := range names {
		var entries map[string]entry
		text, err := fs.ReadFile(files, file)
		if err == nil {
			err = yaml.Unmarshal(text, &entries)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for key, e := range entries {
			p, err := e.compile(key)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", file, key, err)
			}
			for name := range strings.FieldsSeq(key) {
				if table[name] != nil {
					return nil, fmt.Errorf("%s: %s has a second entry", file, name)
				}
				table[name] = p
			}
		}
	}
	return table, nil
}

func (e entry) compile(names string) (*program, error) {
	p := &program{topics: wordsOf(names + " " + e.Topics), homes: hosts.NewDomains(e.Homes)}
	for _, name := range slices.Sorted(maps.Keys(e.Uses)) {
		u := use{kind: Kind(name)}
		if kinds[u.kind].does == "" {
			return nil, fmt.Errorf("no kind is named %q", name)
		}
		for _, text := range e.Uses[name] {
			f, err := compileForm(text)
			if err != nil {
				return nil, err
			}
			u.forms = append(u.forms, f)
		}
		p.uses = append(p.uses, u)
	}
	return p, nil
}

// launchers also run a project's own tools by name, as in "pnpm prisma migrate reset".
var launchers = setOf("pnpm yarn bun")

// lookUp gives the entry for a command's program, if it can have effects, and that program's arguments.
func lookUp(c *shell.Command) (*program, []string) {
	if launchers[c.Name] && len(c.Args) > 0 && programs()[c.Args[0]] != nil {
		return programs()[c.Args[0]], c.Args[1:]
	}
	name, _, _ := strings.Cut(c.Name, "@") // npx wrangler@4
	if p := programs()[name]; p != nil {
		return p, c.Args
	}
	if p := programs()[strings.TrimRight(strings.TrimSuffix(name, ".cmd"), "0123456789.")]; p != nil || c.ReadOnly {
		return p, c.Args
	}
	return programs()["(other)"], c.Args
}
