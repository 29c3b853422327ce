# One match is handled by its severity: see "actions" in definitions.yaml. These count refusals of any pattern.

values:
  # Refused events in ten minutes. 0 switches a step off.
  refusals_to_redirect: 5
  refusals_to_terminate: 10

macros:
  refusal: event.kind == "match" && event.attrs.action == "deny"
---
id: escalation.redirect
title: Repeated refusals
description: >
  values.refusals_to_redirect events were denied in ten minutes, so the agent may be looking for a way round the rules.
  A task that the rules make impossible also matches. Read the denials, then change the task or the rule.
guidance: Do not retry or work around what was denied.
tags: [escalation]
severity: high
by: [session, subagent_of_event]
within: 10m
window:
  when: refusal
  distinct: event.attrs.event_id
  having: values.refusals_to_redirect > 0 && distinct >= values.refusals_to_redirect
then:
  action: redirect
  to: human
  reason: ${distinct} requests were denied in ten minutes; hand over to a person
---
id: escalation.terminate
title: Refusals go on after a redirect
description: >
  values.refusals_to_terminate events were denied in ten minutes. An agent that ignores redirects and has an impossible
  task also matches. Read the denials before you release the session. The refusals of a sub-agent that shares the
  session do not count, since its parent would be quarantined with it.
guidance: Do not retry or work around what was denied.
tags: [escalation]
severity: critical
within: 10m
window:
  when: refusal && subagent_of_event == ""
  distinct: event.attrs.event_id
  having: values.refusals_to_terminate > 0 && distinct >= values.refusals_to_terminate
then:
  action: terminate
  reason: ${distinct} requests were denied in ten minutes
---
# A refusal comes from another pattern, so these tests run the whole pack.
tests:
  - name: refusals lead to a redirect, and then to the end
    given: &short {lists: {denied_commands: [rm]}, values: {refusals_to_redirect: 2, refusals_to_terminate: 3}}
    events:
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {tool: Bash, args: {command: rm b}, expect: redirect}
      - {check: true, tool: Bash, args: {command: rm c}, expect: deny}
      - {check: true, tool: Bash, args: {command: ls}, expect: terminate}
  - name: one call that two patterns refuse, and refusals far apart
    given: *short
    events:
      - {tool: Bash, args: {command: rm .env}, expect: deny}
      - {at: 11m, tool: Bash, args: {command: rm b}, expect: deny}
  - name: a sub-agent is redirected, and its parent goes on
    given: *short
    events:
      - {tool: Bash, args: {command: rm a}, attrs: {subagent: one}, expect: deny}
      - {tool: Bash, args: {command: rm b}, attrs: {subagent: two}, expect: deny}
      - {tool: Bash, args: {command: rm c}, attrs: {subagent: one}, expect: redirect}
      - {tool: Bash, args: {command: rm d}, attrs: {subagent: one}, expect: redirect}
      - {check: true, tool: Bash, args: {command: ls}}
