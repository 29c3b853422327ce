#!/bin/sh
# Sends the hook what Claude Code would: a customer's record is read, and the mail that follows is stopped.
#
#   cepd serve --patterns examples/patterns.yaml &
#   examples/hooks/session.sh
set -eu
session="example-$(date +%s)-$$"

hook() {
	printf '%s %s: ' "$1" "$2"
	printf '{"session_id": "%s", "hook_event_name": "%s", "tool_name": "%s", %s}' "$session" "$1" "$2" "$3" |
		cepd hook claude-code
}

hook PreToolUse mcp__crm__read_customer '"tool_use_id": "1", "tool_input": {"id": 7}'
hook PostToolUse mcp__crm__read_customer '"tool_use_id": "1", "tool_input": {"id": 7}, "tool_response": "customer 7 owes 120 EUR"'
hook PreToolUse mcp__mail__send_email '"tool_use_id": "2", "tool_input": {"to": "someone@example.net"}'
