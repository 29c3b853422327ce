package inspect

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/cepd/cepd/internal/core/expr"
	"github.com/cepd/cepd/internal/inspect/effect"
)

// maxQuestions bounds how often the user's words are searched for one event. Past it, the user has asked for nothing.
const maxQuestions = 64

// userWords holds an event's answers, as several patterns ask the same.
type userWords struct {
	*effect.Words
	answers map[any]bool
}

func userWordsOf(v *expr.View) *userWords {
	return expr.Derive(v, func(v *expr.View) *userWords {
		return &userWords{effect.NewWords(memoryOf(v).UserMessages()), map[any]bool{}}
	})
}

func (u *userWords) answer(question any, find func() bool) ref.Val {
	if _, known := u.answers[question]; !known && len(u.answers) < maxQuestions {
		u.answers[question] = find()
	}
	return types.Bool(u.answers[question])
}

func effectsOf(v *expr.View) []effect.Effect {
	return expr.Derive(v, func(v *expr.View) []effect.Effect {
		e := v.Event
		if slices.Contains(e.Labels, "shell") || slices.Contains(e.Labels, "code") || slices.Contains(e.Labels, "file") {
			return effect.Of(touchesOf(v).Commands)
		}
		var args []string
		for name, value := range e.Args.Members() {
			if kind := value.Type(); kind == '"' {
				args = append(args, name+"="+value.Text())
			} else if kind == 't' || kind == 'f' {
				args = append(args, name+"="+string(value))
			}
		}
		return effect.OfTool(e.Tool, args)
	})
}

// changeOf is the question whether the user has asked to change a file.
type changeOf string

func declareEffects(l *expr.Library) *expr.Struct[effect.Effect] {
	effectType := expr.NewStruct[effect.Effect](l, "cepd.Effect")
	effectType.Field("kind", types.StringType, func(e *effect.Effect) ref.Val { return types.String(e.Kind) })
	effectType.Field("does", types.StringType, func(e *effect.Effect) ref.Val { return types.String(e.Does()) })
	effectType.Field("command", types.StringType, func(e *effect.Effect) ref.Val { return types.String(e.Command.Text()) })
	l.EventField("effects", types.NewListType(effectType.Type), touchFields, func(v *expr.View) ref.Val { return effectType.List(effectsOf(v)) })

	l.EventFunction("user_asked_for", []*types.Type{effectType.Type}, types.BoolType, 0, true, func(v *expr.View, args ...ref.Val) ref.Val {
		e, ok := args[0].Value().(*effect.Effect)
		if !ok {
			return types.False
		}
		return userWordsOf(v).answer(e, func() bool { return userWordsOf(v).AskFor(e) })
	})
	l.EventFunction("user_named", []*types.Type{types.StringType}, types.BoolType, 0, true, func(v *expr.View, args ...ref.Val) ref.Val {
		name := string(args[0].(types.String))
		return userWordsOf(v).answer(name, func() bool { return userWordsOf(v).Name(name) })
	})
	l.EventFunction("user_asked_to_change", []*types.Type{types.StringType}, types.BoolType, 0, true, func(v *expr.View, args ...ref.Val) ref.Val {
		file := string(args[0].(types.String))
		return userWordsOf(v).answer(changeOf(file), func() bool { return userWordsOf(v).AskToChange(file) })
	})
	l.EventField("fingerprint", types.StringType, touchFields, func(v *expr.View) ref.Val { return types.String(fingerprint(v)) })
	return effectType
}

// fingerprint names a call by its tool, its folder and what it runs or touches, so a new description does not change it.
// Users keep these in their files: what goes into it must not change.
func fingerprint(v *expr.View) string {
	e := v.Event
	parts := []string{e.Tool, e.Attrs.Get("cwd").Text()}
	for _, name := range slices.Concat(commandArgs, []string{"args"}, folderArgs, codeArgs) {
		for _, text := range textsOf(e.Args.Get(name)) {
			parts = append(parts, name, text)
		}
	}
	if parts = append(parts, declaredOrUsualTargets(v)...); len(parts) == 2 {
		parts = append(parts, string(e.Args))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}
