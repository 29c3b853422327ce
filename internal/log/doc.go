// Package log holds everything that lives in JetStream: the server and its
// subjects (bus), the streams (store), their readers (tail, outputs), the
// journal, snapshots, leases, and whose turn it is to write (turns).
//
// It stores and fetches records, and judges none.
package log
