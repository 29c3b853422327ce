package replay

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/internal/core/event"
)

// exportVersion is the version of an exported line's format.
const exportVersion = 1

// exported is a record of the log as a line. It has one of Event, Control and Raw.
type exported struct {
	Version  int             `json:"v"`
	Position uint64          `json:"position"`
	Time     time.Time       `json:"time"`
	Agent    string          `json:"subject_agent"`
	Bucket   int             `json:"bucket"`
	Event    json.RawMessage `json:"event"`
	Control  json.RawMessage `json:"control"`
	Raw      []byte          `json:"raw"` // in base64, what would not survive as JSON on one line
}

// AppendRecord appends a record as a line that a replay reads back exactly.
func AppendRecord(dst []byte, r core.Record) []byte {
	dst = fmt.Appendf(dst, `{"type":"record","v":%d,"position":%d,"time":"`, exportVersion, r.Position)
	dst = append(time.Unix(0, r.Time).UTC().AppendFormat(dst, time.RFC3339Nano), '"')
	if r.Agent != "" {
		dst = event.AppendQuoted(append(dst, `,"subject_agent":`...), r.Agent)
		dst = strconv.AppendInt(append(dst, `,"bucket":`...), int64(r.Bucket), 10)
	}
	switch text := string(r.Data); {
	case r.Control && json.Valid(r.Data):
		dst = append(append(dst, `,"control":`...), r.Data...)
	case r.Control:
		dst = append(dst, `,"control":{}`...)
	case json.Valid(r.Data) && utf8.Valid(r.Data) && !strings.ContainsAny(text, "\r\n") && strings.TrimSpace(text) == text && text[0] == '{':
		dst = append(append(dst, `,"event":`...), r.Data...)
	default:
		dst = append(base64.StdEncoding.AppendEncode(append(dst, `,"raw":"`...), r.Data), '"')
	}
	return append(dst, "}\n"...)
}

func parseExported(line []byte) (core.Record, error) {
	var x exported
	if err := json.Unmarshal(line, &x); err != nil {
		return core.Record{}, fmt.Errorf("not a record of an exported log: %w", err)
	}
	if x.Version != exportVersion {
		return core.Record{}, fmt.Errorf("the exported record has format version %d; this cepd reads version %d", x.Version, exportVersion)
	}
	record := core.Record{Position: x.Position, Time: x.Time.UnixNano(), Agent: x.Agent, Bucket: x.Bucket, Data: x.Raw}
	if x.Control != nil {
		record.Control, record.Data = true, x.Control
	} else if x.Event != nil {
		record.Data = x.Event
	}
	return record, nil
}

// caveat speaks up where an export begins a stretch that another release judged.
func (p *parser) caveat(entry Entry) string {
	var control core.Control
	if !entry.Exported() || !entry.Control || json.Unmarshal(entry.Data, &control) != nil || control.Config == nil {
		return ""
	}
	before := p.semantics
	p.semantics = control.Config.JudgedBy()
	if p.semantics == before || p.semantics == core.Semantics {
		return ""
	}
	return fmt.Sprintf("%s: another release of cepd judged these records (semantics %d, and this one has %d), so the replay may differ from what it sent",
		entry.Place(), p.semantics, core.Semantics)
}
