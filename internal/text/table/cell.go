package table

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// cell is a value as text, not yet escaped.
type cell struct {
	text   string
	null   bool
	number bool
}

func newCell(value any) (cell, error) {
	v := reflect.ValueOf(value)
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return cell{null: true}, nil
	}
	switch value := value.(type) {
	case *time.Time:
		return newCell(*value)
	case time.Time:
		return cell{text: value.UTC().Format("2006-01-02 15:04:05.999999999")}, nil
	case *big.Int:
		return cell{text: value.String(), number: true}, nil
	case fmt.Stringer:
		return cell{text: value.String()}, nil
	}
	switch {
	case v.Kind() == reflect.Pointer:
		return newCell(v.Elem().Interface())
	case v.Kind() == reflect.String, v.Kind() == reflect.Bool:
		return cell{text: fmt.Sprint(value)}, nil
	case v.CanInt(), v.CanUint():
		return cell{text: fmt.Sprint(value), number: true}, nil
	case v.CanFloat():
		return cell{text: strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), number: true}, nil
	}
	text, err := toJSON(value)
	return cell{text: text}, err
}

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(f float64) ([]byte, error) {
			if math.IsNaN(f) || math.IsInf(f, 0) {
				return []byte("null"), nil
			}
			return json.Marshal(f)
		}),
		json.MarshalFunc(func(t time.Time) ([]byte, error) { return t.UTC().MarshalJSON() }),
		json.MarshalFunc(func(d time.Duration) ([]byte, error) { return json.Marshal(d.String()) }),
		// ClickHouse's arrays of small numbers arrive as bytes.
		json.MarshalFunc(func(small []uint8) ([]byte, error) {
			return []byte(strings.ReplaceAll(fmt.Sprintf("%d", small), " ", ",")), nil
		}),
	)))

// toJSON also escapes what JSON allows in a string but a terminal would act on.
func toJSON(value any) (string, error) {
	data, err := json.Marshal(value, jsonOptions)
	return escapeRunes(string(data), actsOnTerminal, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }), err
}
