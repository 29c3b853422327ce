# The patterns of the Go, hook, MCP, run, prompt and transcript examples.
tools:
  - {match: [read_customer, "mcp__crm__*"], labels: [private]}
  - {match: [send_email, "mcp__mail__send_*"], labels: [external], targets: [to]}
roles:
  support:
    description: You answer customers' questions about their orders.
    tools: [read_customer, "search_*"]
---
id: example.read-then-send
title: Private data read, then sent outside
guidance: After you read a customer's record, send nothing outside the company.
within: 5m
sequence:
  - name: read
    when: event.kind == "tool_result" && "private" in event.labels
  - name: send
    when: event.kind == "tool_call" && "external" in event.labels
then:
  action: terminate
  reason: ${read.tool} was followed by ${send.tool}
---
id: example.role
title: A tool outside the role
guidance: Use only your role's tools.
when: event.kind == "tool_call" && !event.permitted
then:
  action: deny
  reason: ${event.tool} is not a tool of the role ${event.role}
