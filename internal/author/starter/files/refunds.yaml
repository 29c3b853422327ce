# yaml-language-server: $schema=patterns.schema.json
id: refunds.large
title: A large refund needs a person
when: event.kind == "tool_call" && event.tool == "refund" && event.args.?amount.orValue(0) > 500
then:
  action: ask
  reason: A refund of ${event.args.amount} needs approval.
tests:
  - name: a large refund waits
    events:
      - {tool: refund, args: {amount: 900}, check: true, expect: ask}
  - name: a small one passes
    events:
      - {tool: refund, args: {amount: 40}, check: true}
---
id: refunds.many
title: Too many refunds in an hour
within: 1h
window:
  when: event.kind == "tool_call" && event.tool == "refund"
  having: count > 2
then:
  action: deny
  reason: This would be refund number ${count} within the hour.
tests:
  - name: the third is denied, until the first is an hour old
    events:
      - {at: 0m, tool: refund, check: true}
      - {at: 10m, tool: refund, check: true}
      - {at: 20m, tool: refund, check: true, expect: deny}
      - {at: 61m, tool: refund, check: true}
