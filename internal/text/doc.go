// Package text holds small helpers for what people read and type: tables, lines,
// durations, events as JSON and the nearest name to a mistyped one.
//
// It imports nothing of cepd but schemas.
package text
