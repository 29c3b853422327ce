package mcpproxy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const maxLineBytes = 256 << 20

// readMessages passes on each message until the stream ends. It goes on after a line
// that is none, which the SDK's transports do not: many servers log to their output.
func readMessages(r io.Reader, handle func(jsonrpc.Message), reject func(line []byte, cause error)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))))
		if len(line) == 0 {
			continue
		}
		var batch []json.RawMessage
		if line[0] != '[' || json.Unmarshal(line, &batch) != nil {
			batch = []json.RawMessage{line}
		}
		for _, data := range batch {
			if message, err := jsonrpc.DecodeMessage(data); err != nil {
				reject(data, err)
			} else {
				handle(message)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read a message (the limit is %d MiB): %w", maxLineBytes>>20, err)
	}
	return nil
}

// writer writes whole lines. A peer that has gone is noticed by the reader of its output.
type writer struct {
	mu sync.Mutex
	to io.Writer
}

// send encodes the message anew, so that the peer reads only the fields that the proxy read.
func (w *writer) send(message jsonrpc.Message) {
	if data, err := jsonrpc.EncodeMessage(message); err == nil {
		w.line(data)
	}
}

func (w *writer) line(data []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(append(data, '\n'))
}
