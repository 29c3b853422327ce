# A proposal: cepd proposals submit examples/proposal.yaml
id: payments.refund-after-reset
title: A large refund soon after a password reset
severity: high
within: 10m
sequence:
  - when: 'event.kind == "tool_call" && event.tool == "reset_password"'
  - when: 'event.kind == "tool_call" && event.tool == "refund" && event.args.?amount.orValue(0) > 500'
then:
  action: ask
  reason: A refund of ${event.args.amount} follows a password reset.
tests:
  - name: a large refund after a reset
    events:
      - {at: 0s, tool: reset_password}
      - {at: 2m, tool: refund, args: {amount: 900}, check: true, expect: ask}
  - name: a small one
    events:
      - {tool: reset_password}
      - {tool: refund, args: {amount: 20}, check: true}
