package proposals

import (
	"slices"
	"sync"

	"github.com/cepd/cepd/patterns"
)

// keptSets is enough for the files alone, and the sets before and after a change, each with and without what is inherited.
const keptSets = 5

// compiled holds the latest sets, as each change comes back to the same ones several times.
var compiled struct {
	sync.Mutex
	sets []*patterns.Set
}

// SameSources reports whether two lists would compile to the same set.
func SameSources(a, b []patterns.Source) bool {
	return slices.EqualFunc(a, b, func(a, b patterns.Source) bool { return a.Name == b.Name && slices.Equal(a.Files, b.Files) })
}

func compile(sources []patterns.Source) (set *patterns.Set, err error) {
	compiled.Lock()
	defer compiled.Unlock()
	if i := slices.IndexFunc(compiled.sets, func(s *patterns.Set) bool { return SameSources(s.Sources(), sources) }); i >= 0 {
		set = compiled.sets[i]
		compiled.sets = slices.Delete(compiled.sets, i, i+1)
	} else if set, err = patterns.Compile(sources...); err != nil {
		return nil, err
	}
	compiled.sets = slices.Insert(compiled.sets[:min(len(compiled.sets), keptSets-1)], 0, set)
	return set, nil
}
