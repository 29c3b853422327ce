package expr

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// Struct is a CEL type with typed fields, whose values are pointers to T.
type Struct[T any] struct {
	Type   *types.Type
	fields map[string]*types.FieldType
	names  []string // of the fields, in order
}

// NewStruct declares a type.
func NewStruct[T any](l *Library, name string) *Struct[T] {
	s := &Struct[T]{Type: types.NewObjectType(name), fields: map[string]*types.FieldType{}}
	l.structs[name] = s.fields
	return s
}

// Field declares a field. has() holds for it unless its value is the zero value.
func (s *Struct[T]) Field(name string, fieldType *types.Type, get func(*T) ref.Val) {
	if at, known := slices.BinarySearch(s.names, name); !known {
		s.names = slices.Insert(s.names, at, name)
	}
	s.fields[name] = &types.FieldType{
		Type:    fieldType,
		GetFrom: func(target any) (any, error) { return get(target.(*T)), nil },
		IsSet: func(target any) bool {
			value, canBeZero := get(target.(*T)).(interface{ IsZeroValue() bool })
			return !canBeZero || !value.IsZeroValue()
		},
	}
}

// Value wraps a pointer as a value of the type.
func (s *Struct[T]) Value(target *T) ref.Val { return &structValue[T]{s, target} }

// Target returns the pointer in a value of the type.
func (s *Struct[T]) Target(value ref.Val) (*T, bool) {
	if v, ok := value.(*structValue[T]); ok {
		return v.target, true
	}
	return nil, false
}

// List wraps the items as a list of the type.
func (s *Struct[T]) List(items []T) ref.Val {
	if len(items) == 0 {
		return EmptyList
	}
	values, wrapped := make([]ref.Val, len(items)), make([]structValue[T], len(items))
	for i := range items {
		wrapped[i] = structValue[T]{s, &items[i]}
		values[i] = &wrapped[i]
	}
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}

// Strings wraps text as a CEL list.
func Strings(items []string) ref.Val {
	if len(items) == 0 {
		return EmptyList
	}
	values := make([]ref.Val, len(items))
	for i, item := range items {
		values[i] = types.String(item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}

type structValue[T any] struct {
	of     *Struct[T]
	target *T
}

func (v *structValue[T]) Type() ref.Type { return v.of.Type }
func (v *structValue[T]) Value() any     { return v.target }

func (v *structValue[T]) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("a %s cannot become a %s", v.of.Type, to)
}

func (v *structValue[T]) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return v.of.Type
	}
	return types.NewErr("a %s cannot become a %s", v.of.Type, to)
}

func (v *structValue[T]) Equal(other ref.Val) ref.Val {
	twin, isSameType := other.(*structValue[T])
	if !isSameType || twin.of != v.of {
		return types.False
	}
	return types.Bool(twin.target == v.target || !slices.ContainsFunc(v.of.names, func(name string) bool {
		return types.Equal(v.Get(types.String(name)), twin.Get(types.String(name))) == types.False
	}))
}

func (v *structValue[T]) fieldNames() []string { return v.of.names }

// Get and IsSet serve a value whose type is not known until it is evaluated.
func (v *structValue[T]) Get(name ref.Val) ref.Val {
	field := v.of.fields[fmt.Sprint(name.Value())]
	if field == nil {
		return types.NewErr("no such field: %v", name)
	}
	value, _ := field.GetFrom(v.target)
	return value.(ref.Val)
}

func (v *structValue[T]) IsSet(name ref.Val) ref.Val {
	field := v.of.fields[fmt.Sprint(name.Value())]
	return types.Bool(field != nil && field.IsSet(v.target))
}

// structProvider adds the Structs to cel-go's own types.
type structProvider struct {
	types.Provider
	structs map[string]map[string]*types.FieldType
}

func (p structProvider) FindStructType(name string) (*types.Type, bool) {
	if p.structs[name] == nil {
		return p.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (p structProvider) FindStructFieldNames(name string) ([]string, bool) {
	fields, found := p.structs[name]
	return slices.Sorted(maps.Keys(fields)), found
}

func (p structProvider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	fieldType, found := p.structs[name][field]
	return fieldType, found
}
