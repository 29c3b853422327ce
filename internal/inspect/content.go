package inspect

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/flow"
	"github.com/cepd/cepd/internal/inspect/secret"
)

const personalData = secret.Cards | secret.Personal

func declareContent(l *expr.Library) {
	oneText, textAndList := []*types.Type{types.StringType}, []*types.Type{types.StringType, expr.StringList}
	// These give kinds and never values, so that a reason cannot repeat a secret.
	l.Function("secrets", oneText, expr.StringList, func(args ...ref.Val) ref.Val {
		return expr.Strings(secret.Kinds(secret.Find(string(args[0].(types.String)), secret.Credentials)))
	})
	l.Function("pii", oneText, expr.StringList, func(args ...ref.Val) ref.Val {
		return expr.Strings(secret.Kinds(secret.Find(string(args[0].(types.String)), personalData)))
	})
	l.Function("redact", oneText, types.StringType, func(args ...ref.Val) ref.Val {
		return redact(string(args[0].(types.String)), func(string) bool { return true })
	})
	l.Function("redact", textAndList, types.StringType, func(args ...ref.Val) ref.Val {
		kinds, ok := expr.TextItems(args[1])
		if !ok {
			return types.NewErr("redact needs a list of text as its kinds")
		}
		return redact(string(args[0].(types.String)), func(kind string) bool { return slices.Contains(kinds, kind) })
	})
	l.EventField("digest", types.IntType, event.FieldTool|event.FieldArgs|event.FieldText|event.FieldError, digest)
	l.Function("is_json", oneText, types.BoolType, func(args ...ref.Val) ref.Val {
		return types.Bool(jsontext.Value(args[0].(types.String)).IsValid())
	})
	l.Function("phrases", textAndList, expr.StringList, func(args ...ref.Val) ref.Val {
		phrases, ok := expr.TextItems(args[1])
		if !ok {
			return types.NewErr("phrases needs a list of text")
		}
		return expr.Strings(flow.Phrases(string(args[0].(types.String)), phrases))
	})
	l.SetPrice("phrases", textAndListPrice)
	l.SetPrice("redact", func(args expr.Operands) int { return 2 * textAndListPrice(args) })
}

// digest hashes what was called and what came of it, whatever the order of the arguments.
func digest(v *expr.View) ref.Val {
	hash := event.Value(cmp.Or(v.Event.Args, "{}")).Hash()
	for _, text := range []string{v.Event.Tool, v.Event.Text, v.Event.Error} {
		hash = event.Mix(hash, xxh3.HashString(text))
	}
	return types.Int(hash >> 11) // exact as a double too
}

// redact searches as secrets and pii do, so it removes exactly what they report.
func redact(text string, wanted func(kind string) bool) ref.Val {
	for _, classes := range []secret.Class{secret.Credentials, personalData} {
		findings := slices.DeleteFunc(secret.Find(text, classes), func(f secret.Finding) bool { return !wanted(f.Kind) })
		text = secret.Replace(text, findings)
	}
	return types.String(text)
}
