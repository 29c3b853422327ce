// Package agent holds what runs beside an agent: the hooks, the MCP proxy, the
// sandboxed runner, the prompt guidance and the event emitters.
//
// It reaches the daemon only as a client does, and links no server.
package agent
