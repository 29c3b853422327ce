// Package health holds how a daemon says that it is unwell: its metrics, and the
// troubles that readiness reports.
//
// Any part of the daemon may write to it. It depends on none of them.
package health
