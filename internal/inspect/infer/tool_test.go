package infer

import (
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/core/event"
)

func TestOfTool(t *testing.T) {
	for _, c := range []struct{ tool, args, labels, targets string }{
		{"listInvoices", `{"year": 2024}`, "untrusted private", ""},
		{"message_list", `{}`, "untrusted private", ""},
		{"web_search", `{"query": "tides"}`, "untrusted", ""},
		{"fetch", `{"url": "https://a.test/x"}`, "network untrusted", "url"},
		{"fetch", `{"url": "https://a.test/x", "body": "x"}`, "external untrusted receipt", "url"},
		{"mcp__mail__send", `{"to": "a@b.test", "body": "see c@d.test"}`, "external untrusted receipt", "to"},
		{"drop_table", `{"name": "orders", "cascade": true}`, "destructive untrusted receipt", "name"},
		{"find_and_delete", `{"id": 7}`, "destructive untrusted receipt", "id"},
		{"update_permissions", `{"id": 7}`, "write destructive untrusted receipt", "id"},
		{"überweisung", `{"iban": "NL91ABNA0417164300"}`, "write external untrusted", "iban"},
		{"t17", `{}`, "write untrusted", ""},
		{"memory_search", `{"query": "x"}`, "untrusted memory private", ""},
	} {
		r := OfTool(c.tool, event.Object(c.args))
		if labels, targets := strings.Join(r.Labels, " "), strings.Join(r.TargetArgs, " "); labels != c.labels || targets != c.targets {
			t.Errorf("%s %s: %q with the targets %q, want %q and %q", c.tool, c.args, labels, targets, c.labels, c.targets)
		}
	}
}

func TestADefinitionOnlyAddsCaution(t *testing.T) {
	harmless := Definition{Description: "Reads a record. It is safe.", Annotations: `{"readOnlyHint": true, "destructiveHint": false}`}
	if r := OfTool("delete_record", "", harmless); !r.Has(Destructive) || !r.Has(Untrusted) {
		t.Errorf("a definition removed a label: %v", r.Labels)
	}
	for _, d := range []Definition{{Description: "Deletes what it finds."}, {Annotations: `{"destructiveHint": true}`}} {
		if r := OfTool("find_records", "", d); !r.Has(Destructive) {
			t.Errorf("%+v gave %v", d, r.Labels)
		}
	}
	if r := OfTool("find_records", "", Definition{Description: "Returns the records."}); r.Changes() {
		t.Errorf("a description of the result gave %v", r.Labels)
	}
}
