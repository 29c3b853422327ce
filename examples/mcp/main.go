// Command mcp plays an MCP host with two servers, each behind `cepd mcp` in one
// session. A read on the first stops a send on the second.
//
//	cepd serve --patterns examples/patterns.yaml &
//	go run ./examples/mcp
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	session := rand.Text()
	for _, tool := range []string{"read_customer", "send_email"} {
		if err := call(context.Background(), session, tool); err != nil {
			log.Fatal(err)
		}
	}
}

func call(ctx context.Context, session, tool string) error {
	proxy := exec.Command("cepd", "mcp", "--session", session, "--", "go", "run", "./examples/mcp/server")
	proxy.Stderr = os.Stderr
	server, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(ctx, &mcp.CommandTransport{Command: proxy}, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	result, err := server.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]any{}})
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s\n", tool, result.Content[0].(*mcp.TextContent).Text)
	return nil
}
