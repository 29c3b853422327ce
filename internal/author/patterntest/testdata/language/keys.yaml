id: by-expression
by: event.args.?account.orValue("")
within: 1m
sequence: [{when: 'event.tool == "reset"'}, {when: 'event.tool == "withdraw"', next: true}]
then: {action: terminate}
tests:
  - name: the key spans agents, and only the last session is quarantined
    events:
      - {agent: a, tool: reset, args: {account: 7}}
      - {agent: a, tool: look, args: {account: 8}}
      - {agent: a, tool: look}
      - {agent: b, tool: withdraw, args: {account: 7.0}, expect: terminate}
      - {agent: a, tool: look, check: true}
      - {agent: b, tool: look, check: true, expect: terminate}
  - name: another agent's event with the key breaks next
    events: [{tool: reset, args: {account: 7}}, {agent: b, tool: look, args: {account: 7}}, {tool: withdraw, args: {account: 7}}]
---
id: by-user
by: user
cooldown: 1m
when: event.tool == "export"
then: {action: redirect, to: review}
tests:
  - name: without a user's id it sees nothing
    events: [{tool: export}, {tool: export, user: {role: admin}}, {tool: export, user: {id: null}}]
  - name: a check's redirect starts the cooldown, which weakens no verdict
    events:
      - {tool: export, user: {id: u}, check: true, expect: redirect}
      - {agent: b, tool: export, user: {id: u}}
      - {agent: b, tool: export, user: {}, check: true, expect: redirect}
      - {agent: b, tool: export, user: {id: v}, expect: redirect}
---
id: spread
within: 10s
window:
  when: event.tool == "bid"
  judge: event.tool == "close"
  min: event.args.price
  max: event.args.price
  having: count == 0 && min == 0.0 && max == 0.0 || max - min > 10 || max < -1
then: {action: warn}
tests:
  - name: an empty window is judged
    events: [{tool: close, expect: warn}]
  - name: the extremes slide
    events:
      - {at: 0s, tool: bid, args: {price: 50}}
      - {at: 5s, tool: bid, args: {price: 20.5}}
      - {at: 10s, tool: close, expect: warn}
      - {at: 11s, tool: close}
  - name: the greatest may be negative
    events: [{tool: bid, args: {price: -5}}, {tool: close, expect: warn}]
---
id: polling
within: 1m
repeat:
  when: event.tool == "poll"
  of: event.args.?job.orValue("")
  times: 3
  reset: event.kind == "input" || has(event.args.fresh)
  progress: 'event.attrs.?done.orValue(null)'
then: {action: deny}
tests:
  - name: an event that resets starts the next run
    events: [{tool: poll}, {tool: poll}, {tool: poll, args: {fresh: true}}, {tool: poll}, {tool: poll, expect: deny}, {tool: poll, expect: deny}]
  - name: progress is remembered beyond the window
    events:
      - {at: 0s, kind: state, attrs: {done: 1}}
      - {at: 1s, tool: poll}
      - {at: 5m, tool: poll}
      - {tool: poll}
      - {kind: state, attrs: {done: 1.0}}
      - {tool: poll, expect: deny}
  - name: a denied check does not join the run
    events:
      - {at: 0s, tool: poll}
      - {at: 30s, tool: poll}
      - {at: 60s, tool: poll, check: true, expect: deny}
      - {at: 61s, tool: poll, check: true}
---
id: short-texts
within: 1m
repeat: {when: 'event.kind == "plan"', of: event.text, times: 2, similarity: 0.5}
then: {action: warn}
tests:
  - name: texts too short for a run of three resemble only their equals
    events: [{kind: plan, text: a}, {kind: plan, text: b}, {kind: plan, text: B, expect: warn}]
  - name: the least similarity is inside
    events: [{kind: plan, text: abcde}, {kind: plan, text: abcdx, expect: warn}]
