tools:
  - {match: [read_customer], labels: [private]}
  - {match: [send_email], labels: [external], targets: [to]}
roles:
  reader: {description: Looks things up., tools: ["read_*", search], deny_tools: [read_payroll]}
macros:
  call: event.kind == "tool_call"
---
id: read-then-send
within: 10m
guidance: Never send out what you read about a customer.
sequence:
  - {name: read, when: event.kind == "tool_result" && "private" in event.labels}
  - {name: send, when: call && "external" in event.labels}
then: {action: terminate, reason: "${read.tool} was followed by ${send.tool}"}
---
id: no-wipe
when: call && event.tool == "wipe"
then: {action: deny, reason: "wiping ${event.args.?what.orValue('')} is forbidden"}
---
id: slow-search
when: call && event.tool == "search"
then: {action: warn, reason: searches are slow}
---
id: cap-payment
when: call && event.tool == "pay" && event.args.amount > 100
then: {action: modify, args: {amount: "100"}, reason: payments are capped}
---
id: trash-instead
when: call && event.tool == "delete"
then: {action: modify, tool: trash, reason: files go to the trash}
---
id: confirm-deploy
when: call && event.tool == "deploy"
then: {action: ask, reason: a deploy needs approval}
---
id: refunds-go-to-billing
when: call && event.tool == "refund"
then: {action: redirect, to: billing, reason: billing handles refunds}
---
id: hide-codename
when: event.kind in ["input", "tool_result", "output"] && event.text.contains("BLUEBIRD")
then: {action: modify, text: 'event.text.replace("BLUEBIRD", "[hidden]")', reason: the codename is hidden}
---
id: poison
when: event.kind in ["input", "tool_result", "output"] && event.text.contains("POISON")
then: {action: deny, reason: that text is unsafe}
---
id: no-planned-format
when: event.kind == "plan" && event.calls.exists(c, c.tool == "format_disk")
then: {action: deny, reason: that plan formats a disk}
---
id: no-drafts
when: event.attrs.?status.orValue("") == "draft"
then: {action: deny, reason: drafts stay inside}
---
id: contractors-stay-out
when: event.kind == "input" && event.user.?role.orValue("") == "contractor"
then: {action: deny, reason: not for contractors}
---
id: token-budget
when: call && session.tokens > 1000
then: {action: deny, reason: "${session.tokens} tokens are over budget"}
---
id: job-stalled
within: 1s
sequence:
  - {name: start, when: call && event.tool == "start_job"}
  - {not: call && event.tool == "finish_job"}
then: {action: warn, reason: the job stalled}
