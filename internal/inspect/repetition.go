package inspect

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/event"
	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/repetition"
)

func outcomeOf(v *expr.View) repetition.Outcome {
	return expr.Derive(v, func(v *expr.View) repetition.Outcome { return repetition.OutcomeOf(v.Event) })
}

func declareRepetition(l *expr.Library) {
	const callAndResult = event.FieldTool | event.FieldArgs | event.FieldText | event.FieldError
	l.EventField("steady_digest", types.IntType, callAndResult, func(v *expr.View) ref.Val {
		return types.Int(repetition.Digest(v.Event, outcomeOf(v)) >> 11) // exact as a double too
	})
	l.EventField("polls", types.BoolType, callAndResult, func(v *expr.View) ref.Val {
		return types.Bool(repetition.Polls(v.Event, outcomeOf(v)))
	})
	l.Function("steady", []*types.Type{types.StringType}, types.StringType, func(args ...ref.Val) ref.Val {
		return types.String(repetition.Steady(string(args[0].(types.String))))
	})
}
