package reviewer

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/cepd/cepd/internal/access/chat"
	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

const maxReasonText = 400

var (
	errUnreadable = errors.New("its answer is not the JSON object that was asked for")
	errWrongCode  = errors.New("its answer lacks the prompt's code, so it may be a copy of an agent's text")
)

var decisions = map[string]schemas.ReviewState{"allow": schemas.ReviewCleared, "ask": schemas.ReviewReferred}

// read takes the decision from an answer. Models often put a fence or a sentence around the object.
// A member that stands twice is refused, since a reason that quotes the call could add one.
func (p prompt) read(answer chat.Answer) (_ schemas.ReviewState, reason string, _ error) {
	text := answer.Conclusion()
	start, end := strings.Index(text, "{"), strings.LastIndex(text, "}")
	var said struct {
		Reason   string `json:"reason"`
		Decision string `json:"decision"`
		Code     string `json:"code"`
	}
	if start < 0 || end < start || json.Unmarshal([]byte(text[start:end+1]), &said) != nil {
		return "", "", errUnreadable
	}
	state, isKnown := decisions[strings.ToLower(said.Decision)]
	switch {
	case !isKnown:
		return "", "", errUnreadable
	case said.Code != p.code:
		return "", "", errWrongCode
	}
	return state, table.Clip(table.Safe(mask(said.Reason)), maxReasonText), nil
}
