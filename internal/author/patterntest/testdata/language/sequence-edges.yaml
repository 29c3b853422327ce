id: named-not
within: 1m
sequence:
  - {name: open, when: 'event.tool == "open"'}
  - {name: closed, not: 'event.tool == "close"'}
  - {name: leave, when: 'event.tool == "leave"'}
then: {action: warn}
tests:
  - name: a forbidden step may carry a name
    events: [{tool: open}, {tool: leave, expect: warn}, {tool: close}, {tool: leave}]
  - name: a check that was allowed forbids
    events: [{tool: open}, {tool: close, check: true}, {tool: leave}]
---
id: all-three-nots
within: 20s
sequence:
  - not: event.tool == "permit" && event.args.job == finish.args.job
  - {name: start, when: 'event.tool == "start"'}
  - not: event.tool == "abort"
  - {name: finish, when: 'event.tool == "finish" && event.args.job == start.args.job'}
  - not: event.tool == "report" && event.args.job == start.args.job
then: {action: deny, reason: '${start.args.job} ${finish.tool}'}
tests:
  - name: the deadline counts from the first event
    events: [{at: 0s, tool: start, args: {job: 1}}, {at: 15s, tool: finish, args: {job: 1.0}}, {at: 20s}, {at: 20001ms, expect: deny}]
  - name: a permit counts back from the last event, edge included
    events: [{at: 0s, tool: permit, args: {job: 1}}, {at: 5s, tool: start, args: {job: 1}}, {at: 20s, tool: finish, args: {job: 1}}, {at: 1m}]
  - name: an older permit does not
    events: [{at: 0s, tool: permit, args: {job: 1}}, {at: 5s, tool: start, args: {job: 1}}, {at: 21s, tool: finish, args: {job: 1}}, {at: 1m, expect: deny}]
  - name: a permit after the first event is too late
    events: [{tool: start, args: {job: 1}}, {tool: permit, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 1m, expect: deny}]
  - name: a report before the last event is too early
    events: [{tool: start, args: {job: 1}}, {tool: report, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 1m, expect: deny}]
  - name: one report stops every timer that it fits
    events: [{tool: start, args: {job: 1}}, {tool: finish, args: {job: 1}}, {tool: finish, args: {job: 1}}, {tool: report, args: {job: 1}}, {at: 1m}]
  - name: a late report comes after the timer
    events: [{tool: start, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 21s, tool: report, args: {job: 1}, expect: deny}]
  - name: another session's event moves the clock
    events: [{tool: start, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 21s, session: other, tool: t, expect: deny}]
  - name: so does an invalid event
    events: [{tool: start, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 21s, kind: teleport, expect: deny}]
  - name: a check expects its verdict, not the timer's command
    events: [{tool: start, args: {job: 1}}, {tool: finish, args: {job: 1}}, {at: 21s, tool: t, check: true}, {at: 1m}]
---
id: silence
within: 10s
cooldown: 15s
sequence: [{when: 'event.kind == "state"'}, {not: 'event.kind in ["state", "session_end"]'}]
then: {action: warn}
tests:
  - name: a heartbeat stops the last timer and starts its own
    events: [{at: 0s, kind: state}, {at: 10s, kind: state}, {at: 20s}, {at: 21s, expect: warn}]
  - name: the cooldown counts from the deadline
    events: [{at: 0s, kind: state}, {at: 15s, kind: state, expect: warn}, {at: 26s, kind: state, expect: warn}, {at: 1m}]
  - name: an entry with only an expectation moves the clock by a second
    events: [{at: 0s, kind: state}, {at: 10s}, {expect: warn}]
---
id: times-and-next
within: 1m
sequence:
  - {name: probe, when: 'event.tool == "probe"', times: 2}
  - {when: 'event.tool == "hit" && event.args.host == probe.args.host', times: 2, next: true}
then: {action: ask}
tests:
  - name: the name means the last, and next binds only the first
    events:
      - {tool: probe, args: {host: a}}
      - {tool: probe, args: {host: b}}
      - {tool: hit, args: {host: b}}
      - {tool: think}
      - {tool: hit, args: {host: a}}
      - {tool: hit, args: {host: b}, expect: ask}
  - name: neither a retry nor an invalid event breaks next
    events:
      - {tool: probe, args: {host: a}}
      - {id: p, tool: probe, args: {host: a}}
      - {id: p, tool: probe, args: {host: a}}
      - {kind: teleport}
      - {tool: hit, args: {host: a}}
      - {tool: hit, args: {host: a}, expect: ask}
---
id: twice
within: 1m
sequence: [{name: first, when: 'event.tool == "pay"'}, {when: 'event.tool == "pay" && event.args == first.args && event.time - first.time < duration("10s")'}]
then: {action: modify, args: {after: first.id}}
tests:
  - name: one event never fills two steps, and a modification reads a step
    events:
      - {id: a, tool: pay, args: {n: 1, to: x}, check: true}
      - {tool: pay, args: {to: x, n: 1.0, memo: null}, check: true, expect: modify, expect_args: {n: 1, to: x, after: a}}
      - {at: 30s, tool: pay, args: {n: 1, to: x}, check: true}
