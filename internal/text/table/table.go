// Package table prints rows for people, scripts and spreadsheets. In every
// format, text stays text: it never drives a terminal or runs as a formula.
package table

import (
	"bufio"
	"fmt"
	"io"
)

// Format is a way to print rows.
type Format string

// The formats.
const (
	Text Format = "table" // aligned columns under a header
	JSON Format = "json"  // an object a line
	TSV  Format = "tsv"   // as ClickHouse's TabSeparated: backslash escapes, \N for nil, no header
	CSV  Format = "csv"   // with a header; a text that looks like a formula gets a leading '
)

// Writer prints rows. An error in writing is returned by later calls, and by Flush.
type Writer struct {
	// Header says whether the columns' names come first. JSON ignores it.
	Header bool

	out     *bufio.Writer
	format  Format
	columns []string
	started bool
	pending [][]cell // Text's rows, until their widths are known
	widths  []int
}

// New starts a table. Call Flush after the last row.
func New(out io.Writer, format Format, columns ...string) *Writer {
	return &Writer{Header: format != TSV, out: bufio.NewWriter(out), format: format, columns: columns}
}

// Row adds a row. Times print in UTC; slices, maps and structs, as JSON.
func (w *Writer) Row(values ...any) error {
	if len(values) != len(w.columns) {
		return fmt.Errorf("a row of %d values in a table of %d columns", len(values), len(w.columns))
	}
	if err := w.start(); err != nil {
		return err
	}
	return w.write(values)
}

// Flush prints what is held back.
func (w *Writer) Flush() error {
	if err := w.start(); err != nil {
		return err
	}
	if err := w.writeAligned(); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *Writer) start() error {
	if w.started || !w.Header || w.format == JSON {
		return nil
	}
	w.started = true
	names := make([]any, len(w.columns))
	for i, name := range w.columns {
		names[i] = name
	}
	return w.write(names)
}

func (w *Writer) write(values []any) error {
	if w.format == JSON {
		return w.writeJSON(values)
	}
	cells := make([]cell, len(values))
	for i, value := range values {
		var err error
		if cells[i], err = newCell(value); err != nil {
			return fmt.Errorf("column %s: %w", w.columns[i], err)
		}
	}
	switch w.format {
	case Text:
		return w.holdAligned(cells)
	case TSV:
		return w.writeTSV(cells)
	case CSV:
		return w.writeCSV(cells)
	}
	return fmt.Errorf("unknown format %q: use table, json, tsv or csv", w.format)
}
