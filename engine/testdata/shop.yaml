id: large-refund
when: event.kind == "tool_call" && event.tool == "refund" && event.args.amount > 500
then: {action: ask, reason: 'A refund of ${event.args.amount} needs approval.'}
---
id: export-then-mail
within: 10m
sequence:
  - when: event.kind == "tool_call" && event.tool == "export_customers"
  - when: event.kind == "tool_call" && event.tool == "send_mail"
then: {action: terminate, reason: The customer list would leave by mail.}
---
id: slow-search
within: 30s
sequence:
  - when: event.kind == "tool_call" && event.tool == "search"
  - not: event.kind == "tool_result"
then: {action: warn, reason: The search has not returned.}
