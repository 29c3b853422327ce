package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
)

// Audience is whom, and until when, a Variation is for. It prints as all that decides that.
type Audience interface {
	Includes(*event.Event) bool
	fmt.Stringer
}

// audienceFields are what an Audience may read.
const audienceFields = event.FieldSession | event.FieldRole | event.FieldUser | event.FieldEnv | event.FieldTime

// Variation changes one list or value for an audience.
type Variation struct {
	Name     string // such as "lists.staff"
	Audience Audience
	Value    any // a list's is []any
	Extends  bool
}

// varied is a list or value that has variations.
type varied struct {
	base        ref.Val
	variations  []Variation
	fingerprint uint64
}

// newVaried returns nil if no variation has the name.
func newVaried(name string, base ref.Val, all []Variation) *varied {
	own := slices.DeleteFunc(slices.Clone(all), func(v Variation) bool { return v.Name != name })
	if len(own) == 0 {
		return nil
	}
	text := fmt.Append(nil, Hash(base))
	for _, v := range own {
		text = fmt.Appendf(text, "%s %#v %t", v.Audience, v.Value, v.Extends)
	}
	return &varied{base, own, xxh3.Hash(text)}
}

// variantKey names a list or value, and which of its variations apply.
type variantKey struct {
	of      *varied
	applied string
}

const maxVariants = 1024

// variant gives the same list for the same variations, since functions keep what they compiled from one by its identity.
func (f *Frame) variant(of *varied) ref.Val {
	f.Spend(stepWork * len(of.variations))
	applied := make([]byte, len(of.variations))
	for i, v := range of.variations {
		if v.Audience.Includes(f.Event.Event) {
			applied[i] = 1
		}
	}
	if known := f.variants[variantKey{of, string(applied)}]; known != nil {
		return known
	}
	value := of.base
	for i, v := range of.variations {
		if applied[i] == 1 {
			value = v.apply(value)
		}
	}
	if f.variants == nil || len(f.variants) == maxVariants {
		f.variants = map[variantKey]ref.Val{}
	}
	f.variants[variantKey{of, string(applied)}] = value
	return value
}

func (v Variation) apply(before ref.Val) ref.Val {
	items, isList := v.Value.([]any)
	if !isList {
		return types.DefaultTypeAdapter.NativeToValue(v.Value)
	}
	var kept []any
	for it := before.(traits.Lister).Iterator(); v.Extends && it.HasNext() == types.True; {
		kept = append(kept, it.Next())
	}
	return listOf(append(kept, items...))
}
