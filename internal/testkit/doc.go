// Package testkit holds what tests share: built programs, running daemons, a
// local ClickHouse, and the tests that drive agents from end to end.
//
// Only tests import it.
package testkit
