// Package archive holds the running side of ClickHouse: the writer (archiver),
// the local server (localch), the reports (audit) and exports of the log.
//
// It reads the log and writes tables. No verdict waits for it.
package archive
