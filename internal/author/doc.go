// Package author holds the tools of someone who writes patterns: replay, tests,
// explanations and backtests.
//
// It judges recorded events offline, and never touches NATS or a running daemon.
package author
