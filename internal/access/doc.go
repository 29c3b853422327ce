// Package access holds who may connect, and how: tokens and accounts (creds),
// connections to NATS (dial) and HTTP (fetch), and files that only their owner
// may read (private).
//
// It touches the network and the disk, and knows nothing of patterns.
package access
