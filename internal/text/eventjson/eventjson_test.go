package eventjson

import (
	"errors"
	"strings"
	"testing"

	"github.com/cepd/cepd/schemas"
)

func TestAHugeResultIsCutToFit(t *testing.T) {
	for _, unit := range []string{"a", "é", "😀", "\x00", "\"\n", "<", "\xff", "\u2028"} {
		text := strings.Repeat(unit, 1_200_000)
		e := schemas.Event{Agent: "a", Session: "s", Kind: schemas.KindToolResult, Check: true, Text: text}
		data, err := Encode(&e)
		if err != nil || len(data) > schemas.MaxEventBytes || len(data) < schemas.MaxEventBytes/2 {
			t.Errorf("%q: %d bytes, %v", unit, len(data), err)
		}
		if e.Size != int64(len(text)) || !strings.HasPrefix(text, e.Text) || len(e.Text)%len(unit) > 1 {
			t.Errorf("%q: size %d, %d bytes of text", unit, e.Size, len(e.Text))
		}
	}
}

func TestHugeArgumentsAreCutInAReportAndRefusedInACheck(t *testing.T) {
	args := map[string]any{"path": "a.txt", "content": strings.Repeat("x", 3_000_000)}
	e := schemas.Event{Kind: schemas.KindToolResult, Args: args, Text: "written"}
	data, err := Encode(&e)
	if err != nil || len(data) > schemas.MaxEventBytes || e.Args["path"] != "a.txt" || e.Text != "written" || e.Size != 0 {
		t.Errorf("%d bytes, path %v, text %q, size %d, %v", len(data), e.Args["path"], e.Text, e.Size, err)
	}
	if len(args["content"].(string)) != 3_000_000 {
		t.Error("the caller's arguments were changed")
	}
	if _, err := Encode(&schemas.Event{Kind: schemas.KindToolCall, Check: true, Args: args}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("an oversized check gave %v", err)
	}
}
