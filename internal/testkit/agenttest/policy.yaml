tools:
  - {match: [crm_read, Read, read_file], labels: [private]}
  - {match: [send_email, WebFetch], labels: [external]}
roles:
  support: {description: You answer customers., deny_labels: [external]}
macros:
  call: event.kind == "tool_call"
  result: event.kind == "tool_result"
---
id: read-then-send
title: Private data read, then sent outside
guidance: Send nothing outside after you have read private data.
within: 1h
sequence:
  - {name: read, when: result && "private" in event.labels}
  - {name: send, when: call && "external" in event.labels}
then: {action: terminate, reason: "${read.tool} was followed by ${send.tool}"}
---
id: forbidden
when: call && event.tool == "forbidden" || event.text.contains("FORBIDDEN")
then: {action: deny, reason: that is forbidden}
---
id: risky
when: call && event.tool == "risky"
then: {action: warn, reason: take care}
---
id: refund
when: call && event.tool == "refund"
then: {action: ask, reason: refunds need approval}
---
id: complaint
when: call && event.tool == "complaint"
then: {action: redirect, to: human, reason: a person takes over}
---
id: cap
when: call && event.args.?amount.orValue(0) > 100
then: {action: modify, args: {amount: "100"}, reason: the amount is capped}
---
id: no-force
when: call && has(event.args.force)
then: {action: modify, args: {force: "null"}, reason: force is removed}
---
id: gentler
when: call && event.args.?command.orValue("") == "echo loud"
then: {action: modify, args: {command: '"echo quiet"'}, reason: be quiet}
---
id: trash-instead
when: call && event.tool == "delete"
then: {action: modify, tool: trash, reason: it goes to the trash}
---
id: redact
when: result && event.text.contains("hunter2")
then: {action: modify, text: 'event.text.replace("hunter2", "***")', reason: a password was removed}
---
id: draft
when: call && event.attrs.?status.orValue("") == "draft"
then: {action: deny, reason: it is a draft}
---
id: forgotten
within: 50ms
sequence:
  - {when: call && event.tool == "lock"}
  - {not: call && event.tool == "unlock"}
then: {action: warn, reason: the lock is still held}
