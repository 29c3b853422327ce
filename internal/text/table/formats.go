package table

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	alignedRows = 1000 // set the columns' widths; later rows stream
	widestPad   = 60   // a longer cell pushes its own row out of line, not every row
)

func (w *Writer) holdAligned(cells []cell) error {
	for i := range cells {
		cells[i].text = Safe(cells[i].text)
	}
	if w.pending = append(w.pending, cells); len(w.pending) < alignedRows {
		return nil
	}
	return w.writeAligned()
}

func (w *Writer) writeAligned() error {
	if len(w.pending) == 0 {
		return nil
	}
	if w.widths == nil {
		w.widths = make([]int, len(w.columns))
		for _, row := range w.pending {
			for i, c := range row {
				w.widths[i] = max(w.widths[i], min(uniseg.StringWidth(c.text), widestPad))
			}
		}
	}
	rows := w.pending
	w.pending = nil
	last := rows[len(rows)-1] // the header takes its alignment from the data
	for _, row := range rows {
		fields := make([]string, len(row))
		for i, c := range row {
			pad := strings.Repeat(" ", max(0, w.widths[i]-uniseg.StringWidth(c.text)))
			if fields[i] = c.text + pad; last[i].number {
				fields[i] = pad + c.text
			}
		}
		if err := w.writeLine(strings.TrimRight(strings.Join(fields, "  "), " ")); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) writeJSON(values []any) error {
	fields := make([]string, len(values))
	for i, value := range values {
		name, _ := toJSON(w.columns[i]) // a string cannot fail
		text, err := toJSON(value)
		if err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i], err)
		}
		fields[i] = name + ":" + text
	}
	return w.writeLine("{" + strings.Join(fields, ",") + "}")
}

func (w *Writer) writeTSV(cells []cell) error {
	fields := make([]string, len(cells))
	for i, c := range cells {
		if fields[i] = `\N`; !c.null {
			fields[i] = escapeRunes(c.text, func(r rune) bool { return r == '\\' || actsOnTerminal(r) }, tsvEscape)
		}
	}
	return w.writeLine(strings.Join(fields, "\t"))
}

// tsvEscape writes what ClickHouse reads back as the same bytes.
func tsvEscape(r rune) string {
	if r < 0x80 {
		return goEscape(r)
	}
	return strings.ReplaceAll(fmt.Sprintf(" % x", string(r)), " ", `\x`)
}

func (w *Writer) writeCSV(cells []cell) error {
	fields := make([]string, len(cells))
	for i, c := range cells {
		fields[i] = escapeRunes(c.text, func(r rune) bool { return r != '\n' && r != '\t' && actsOnTerminal(r) }, goEscape)
		if looksLikeFormula(fields[i]) {
			fields[i] = "'" + fields[i]
		}
	}
	return csv.NewWriter(w.out).Write(fields) // it takes over w.out's buffer, so Flush covers it
}

func looksLikeFormula(text string) bool {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || !strings.ContainsAny(trimmed[:1], "=+-@") {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}

func (w *Writer) writeLine(line string) error {
	_, err := w.out.WriteString(line + "\n")
	return err
}
