package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
)

// JSON writes a value as JSON, with keys in order. Equal values give equal text.
func JSON(value ref.Val) (event.Value, error) {
	text, err := appendJSON(nil, value)
	return event.Value(text), err
}

func appendJSON(dst []byte, value ref.Val) ([]byte, error) {
	switch v := value.(type) {
	case types.String, types.Bytes, types.Duration, types.Timestamp, *types.Type:
		return event.AppendQuoted(dst, Text(v)), nil
	case types.Null:
		return append(dst, "null"...), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return dst, errors.New("the number is not finite")
		}
		return append(dst, formatNumber(float64(v), -1)...), nil
	case types.Int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case types.Bool, types.Uint:
		return fmt.Append(dst, v.Value()), nil
	case *types.Optional:
		if !v.HasValue() {
			return append(dst, "null"...), nil
		}
		return appendJSON(dst, v.GetValue())
	case traits.Mapper:
		return appendObject(dst, sortedKeys(v), v)
	case traits.Lister:
		return appendArray(dst, v)
	case record:
		var names []ref.Val
		for _, name := range v.fieldNames() {
			names = append(names, types.String(name))
		}
		return appendObject(dst, names, v)
	}
	return dst, fmt.Errorf("a %s cannot be written as JSON", value.Type().TypeName())
}

// record is a value of any Struct.
type record interface {
	traits.Indexer
	fieldNames() []string
}

func appendArray(dst []byte, list traits.Lister) (_ []byte, err error) {
	dst = append(dst, '[')
	for i := types.Int(0); i < list.Size().(types.Int) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, err = appendJSON(dst, list.Get(i))
	}
	return append(dst, ']'), err
}

func appendObject(dst []byte, keys []ref.Val, object traits.Indexer) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		dst, err = appendJSON(event.AppendMember(dst, Text(keys[i]), ""), object.Get(keys[i]))
	}
	return append(dst, '}'), err
}

func sortedKeys(object traits.Mapper) []ref.Val {
	var keys []ref.Val
	for it := object.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if a.Type() != b.Type() {
			return strings.Compare(a.Type().TypeName(), b.Type().TypeName())
		}
		if ordered, ok := a.(traits.Comparer); ok {
			order, _ := ordered.Compare(b).(types.Int)
			return int(order)
		}
		return 0
	})
	return keys
}

func formatNumber(number float64, digits int) string {
	if number == math.Trunc(number) && math.Abs(number) < 1<<63 {
		return strconv.FormatInt(int64(number), 10)
	}
	return strconv.FormatFloat(number, 'g', digits, 64)
}

// shownDigits hides the noise of binary fractions, as in 0.1 + 0.2.
const shownDigits = 12

// Text writes a value for a person.
func Text(value ref.Val) string {
	switch v := value.(type) {
	case types.String:
		return string(v)
	case types.Bytes:
		return string(v)
	case types.Double:
		return formatNumber(float64(v), shownDigits)
	case types.Duration:
		return v.String()
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano)
	case *types.Type:
		return v.String()
	case *types.Err:
		return v.Error()
	case *types.Optional:
		if v.HasValue() {
			return Text(v.GetValue())
		}
	}
	text, _ := JSON(value) // what was written before a failure is still the best there is
	return string(text)
}

// Hash is equal for equal values, and never 0.
func Hash(value ref.Val) uint64 {
	if text, isText := value.(types.String); isText {
		return hashText(string(text))
	}
	var room [64]byte
	text, _ := appendJSON(room[:0], value)
	return xxh3.Hash(text)&^textBit | 1
}

// textBit keeps the text "1" apart from the number 1.
const textBit = 2

func hashText(text string) uint64 { return xxh3.HashString(text) | textBit }
