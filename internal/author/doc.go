// Package author holds the tools of someone who writes patterns: replay, tests,
// explanations and backtests.
//
// All of them judge through the one driver in offline. They read files and, for
// backtests, the archive, and never touch NATS or a running daemon.
package author
