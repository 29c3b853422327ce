package mcpproxy

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/text/eventjson"
)

func TestAModifiedTextReplacesEveryCopyInTheResult(t *testing.T) {
	for _, c := range []struct{ result, replacement, want string }{
		{`{"content":[{"type":"text","text":"a"},{"type":"image","data":"AA"},{"type":"resource","resource":{"text":"pin"}}],"_meta":{"k":1}}`, "***",
			`{"_meta":{"k":1},"content":[{"text":"a\n***","type":"text"},{"data":"AA","type":"image"}]}`},
		{`{"content":[{"type":"text","text":"a\npin"}],"structuredContent":{"result":"a\npin"}}`, "***",
			`{"content":[{"text":"a\n***","type":"text"}],"structuredContent":{"result":"a\n***"}}`},
		{`{"content":[{"type":"text","text":"{\n \"v\": \"pin\"\n}"}],"structuredContent":{"v":"pin"}}`, "***",
			`{"content":[{"text":"{\n \"v\": \"***\"\n}","type":"text"}],"structuredContent":{"v":"***"}}`},
		{`{"content":[{"type":"resource","resource":{"blob":"YSBwaW4="}},{"type":"resource","resource":{"blob":"AP8="}}]}`, "***",
			`{"content":[{"text":"a ***","type":"text"},{"resource":{"blob":"AP8="},"type":"resource"}]}`},
		{`{"content":[],"structuredContent":{"v":"pin"}}`, `"`,
			`{"content":[{"text":"{\"v\":\"\"\"}","type":"text"}],"isError":true}`},
	} {
		var result object
		if err := eventjson.Unmarshal([]byte(c.result), &result); err != nil {
			t.Fatal(err)
		}
		replaceText(result, strings.ReplaceAll(resultText(result), "pin", c.replacement))
		if got, _ := eventjson.Marshal(result); string(got) != c.want {
			t.Errorf("%s\n gave %s", c.result, got)
		}
	}
}
