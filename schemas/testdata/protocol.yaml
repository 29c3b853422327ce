# The patterns of protocol.json, whose cases every SDK must pass.
macros:
  is_call: event.kind == "tool_call"
---
{id: deny, when: is_call && event.tool == "forbidden", then: {action: deny, reason: that is forbidden}}
---
{id: warn, when: is_call && event.tool == "risky", then: {action: warn, reason: take care}}
---
{id: ask, when: is_call && event.tool == "refund", then: {action: ask}}
---
{id: redirect, when: is_call && event.tool == "lost", then: {action: redirect, to: human}}
---
{id: cap, when: is_call && event.tool == "pay", then: {action: modify, args: {amount: "100"}}}
---
id: mask
when: event.kind == "tool_result" && event.text.contains("hunter2")
then: {action: modify, text: 'event.text.replace("hunter2", "***")'}
---
{id: cut, when: event.kind == "tool_result" && event.size >= 2000000, then: {action: deny}}
---
id: leak
within: 1h
sequence:
  - when: event.kind == "tool_result" && event.tool == "read"
  - when: is_call && event.tool == "send"
then: {action: terminate}
