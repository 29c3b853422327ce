package expr

import (
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const (
	// itemBytes is what an item of a list or map counts, beside its content.
	itemBytes = 16
	// maxNesting is far more than an event or an expression's text can have. It stops at a list that holds itself.
	maxNesting = 2000
	// A double far from 1 can be written out with this many digits.
	longestNumber = 330
)

// Items returns the length of a list or map, and otherwise 0.
func Items(value ref.Val) int {
	if value == EmptyList {
		return 0
	}
	switch v := value.(type) {
	case types.String, types.Bytes: // their sizes take a pass over them
	case traits.Sizer:
		items, _ := v.Size().(types.Int)
		return int(items)
	}
	return 0
}

// ownSize is the size of a value without what its items hold.
func ownSize(value ref.Val) int {
	switch v := value.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	}
	return itemBytes * Items(value)
}

// extent is all that lies in a value. A list may hold one large value many times, so counting
// stops once it is past the limit, or past as many items as any function may build.
type extent struct {
	items, bytes int
	limit        int
}

func measure(value ref.Val, limit int) extent {
	e := extent{limit: limit}
	e.add(value, 0)
	return e
}

// wholeSize may be any number above the limit for a value that is larger.
func wholeSize(value ref.Val, limit int) int {
	if text, isText := value.(types.String); isText {
		return len(text)
	}
	return measure(value, limit).size()
}

func (e extent) size() int { return itemBytes*e.items + e.bytes }

func (e *extent) add(value ref.Val, depth int) {
	if depth > maxNesting || e.items > maxBuiltBytes/itemBytes {
		e.bytes = e.limit + 1
		return
	}
	switch v := value.(type) {
	case types.String, types.Bytes:
		e.bytes += ownSize(v)
	case types.Double:
		if _, exponent := math.Frexp(float64(v)); exponent > 64 || exponent < -64 {
			e.bytes += longestNumber
		}
	case *types.Optional:
		if e.items++; v.HasValue() {
			e.add(v.GetValue(), depth+1)
		}
	case *jsonObject: // without decoding it
		e.items, e.bytes = e.items+len(v.text)/itemBytes, e.bytes+len(v.text)
	case record:
		for _, name := range v.fieldNames() {
			e.items += 4 // a field's value is made when it is read
			e.add(v.Get(types.String(name)), depth+1)
		}
	case traits.Mapper:
		for it := v.Iterator(); e.size() <= e.limit && it.HasNext() == types.True; e.items += 2 {
			key := it.Next()
			e.add(key, depth+1)
			e.add(v.Get(key), depth+1)
		}
	case traits.Lister:
		for i, items := 0, Items(v); i < items && e.size() <= e.limit; i++ {
			e.items++
			e.add(v.Get(types.Int(i)), depth+1)
		}
	}
}
