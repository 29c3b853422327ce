package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/cepd/cepd/internal/text/eventjson"
	"github.com/cepd/cepd/schemas"
)

// unknownTask names the tool of a task that began before the proxy did.
const unknownTask = "unknown_task"

// taskID finds the task that a message starts or asks about.
func taskID(data json.RawMessage) string {
	var m struct {
		TaskID string
		Task   struct{ TaskID string }
	}
	_ = json.Unmarshal(data, &m) // what is malformed names no task
	return cmp.Or(m.TaskID, m.Task.TaskID)
}

// callOfTask returns the call that started a task or, if the proxy saw none, a stand-in.
func (p *proxy) callOfTask(id string) *call {
	if c, ok := p.tasks.Get(id); ok {
		return c
	}
	labels := append(slices.Clone(p.Labels), "untrusted")
	return &call{event: schemas.Event{Tool: p.Prefix + unknownTask, CallID: digest(p.Prefix, id), Labels: labels}}
}

// checkTask checks the result or the error in a task's state, and returns the state to pass on.
func (p *proxy) checkTask(ctx context.Context, c *call, state json.RawMessage) (json.RawMessage, error) {
	var task object
	if eventjson.Unmarshal(state, &task) != nil || task == nil {
		return nil, errNoObject
	}
	modified := false
	if result, ok := task["result"].(object); ok {
		changed, refusal := p.checkResult(ctx, c, result, nil)
		if refusal != nil {
			task["result"] = toolError(withheld(refusal))
		}
		modified = changed != nil || refusal != nil
	}
	if problem, ok := task["error"].(object); ok {
		failure := &jsonrpc.Error{}
		if failure.Message, _ = problem["message"].(string); problem["data"] != nil {
			failure.Data = marshal(problem["data"])
		}
		if changed, refusal := p.checkResult(ctx, c, nil, failure); changed != nil || refusal != nil {
			message := resultText(changed)
			if refusal != nil {
				message = withheld(refusal)
			}
			task["error"], modified = object{"code": problem["code"], "message": message}, true
		}
	}
	if !modified {
		return state, nil
	}
	delete(task, "statusMessage") // it may repeat what was removed
	return eventjson.Marshal(task)
}

// checkNotification passes on a task's state that the server sent unasked.
func (p *proxy) checkNotification(ctx context.Context, m *jsonrpc.Request) {
	var err error
	if m.Params, err = p.checkTask(ctx, p.callOfTask(taskID(m.Params)), m.Params); err != nil {
		p.Logger.Warn("a task's notification was dropped", "error", err)
		return
	}
	p.toClient.send(m)
}
