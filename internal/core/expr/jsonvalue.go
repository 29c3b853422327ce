package expr

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/cepd/cepd/internal/core/event"
)

// jsonObject is a CEL map over JSON text. A member is decoded when it is read,
// nulls are absent, and keys come in order.
type jsonObject struct {
	text    event.Object
	members []jsonMember
	split   bool
}

type jsonMember struct {
	key   string
	text  event.Value
	value ref.Val
}

func fromJSON(text event.Value) ref.Val {
	switch text.Type() {
	case '"':
		return types.String(text.Text())
	case '{':
		return &jsonObject{text: event.Object(text)}
	case '[':
		var items []ref.Val
		for item := range text.Items() {
			items = append(items, fromJSON(item))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '0':
		whole, fraction, isWhole := text.Number()
		if isWhole {
			return types.Int(whole)
		}
		return types.Double(fraction)
	case 't', 'f':
		return types.Bool(text == "true")
	}
	return types.NullValue
}

func (o *jsonObject) sorted() []jsonMember {
	if !o.split {
		o.split = true
		for key, text := range o.text.Members() {
			if text != "null" {
				o.members = append(o.members, jsonMember{key: key, text: text})
			}
		}
		slices.SortFunc(o.members, func(a, b jsonMember) int { return strings.Compare(a.key, b.key) })
	}
	return o.members
}

func (o *jsonObject) Find(key ref.Val) (ref.Val, bool) {
	name, isText := key.(types.String)
	i, found := slices.BinarySearchFunc(o.sorted(), string(name), func(m jsonMember, name string) int {
		return strings.Compare(m.key, name)
	})
	if !found || !isText {
		return nil, false
	}
	member := &o.members[i]
	if member.value == nil {
		member.value = fromJSON(member.text)
	}
	return member.value, true
}

func (o *jsonObject) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *jsonObject) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *jsonObject) Iterator() traits.Iterator {
	keys := make([]string, len(o.sorted()))
	for i, member := range o.members {
		keys[i] = member.key
	}
	return types.NewStringList(types.DefaultTypeAdapter, keys).Iterator()
}

func (o *jsonObject) Equal(other ref.Val) ref.Val {
	otherMap, isMap := other.(traits.Mapper)
	if !isMap || otherMap.Size() != o.Size() {
		return types.False
	}
	for _, member := range o.sorted() {
		key := types.String(member.key)
		if value, found := otherMap.Find(key); !found || types.Equal(o.Get(key), value) != types.True {
			return types.False
		}
	}
	return types.True
}

func (o *jsonObject) Size() ref.Val     { return types.Int(len(o.sorted())) }
func (o *jsonObject) IsZeroValue() bool { return len(o.sorted()) == 0 }
func (o *jsonObject) Type() ref.Type    { return types.MapType }
func (o *jsonObject) Value() any        { return o }

func (o *jsonObject) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("a map cannot become a %s", to)
}

func (o *jsonObject) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.MapType:
		return o
	case types.TypeType:
		return types.MapType
	}
	return types.NewErr("a map cannot become a %s", to)
}
