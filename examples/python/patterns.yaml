tools:
  - {match: [read_customer], labels: [private]}
  - {match: [send_email], labels: [external], targets: [to]}
---
id: example.read-then-send
title: Private data read, then sent outside
within: 30s
sequence:
  - name: read
    when: event.kind == "tool_result" && "private" in event.labels
  - name: send
    when: event.kind == "tool_call" && "external" in event.labels
then:
  action: terminate
  reason: ${read.tool} was followed by ${send.tool}
