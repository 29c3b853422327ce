tools:
  - {match: [mail], labels: [external], targets: [to]}
  - {match: [draft], labels: [local]}
---
id: draft-instead
when: event.kind == "tool_call" && "external" in event.labels && has(event.args.bulk)
then: {action: modify, tool: draft, args: {bulk: null}}
---
id: local-result
when: event.kind == "tool_result" && "local" in event.labels && !("external" in event.labels) && !has(event.args.bulk)
then: {action: warn}
---
id: hide-pin
when: event.kind == "tool_result" && event.text.contains("1234")
then: {action: modify, text: 'event.text.replace("1234", "****")'}
---
id: first-pass
when: event.tool == "chain" && !has(event.args.a)
then: {action: modify, args: {a: "1"}}
---
id: second-pass
when: event.tool == "chain" && has(event.args.a) && !has(event.args.b)
then: {action: modify, args: {b: "1"}}
---
id: cap
when: event.tool == "pay" && event.args.amount > 100
then: {action: modify, args: {amount: "100"}}
---
id: confirm-large
when: event.kind == "tool_call" && event.tool == "pay" && event.args.amount > 500
then: {action: ask}
---
id: never-huge
when: event.kind == "tool_call" && event.tool == "pay" && event.args.amount > 5000
then: {action: deny}
---
id: paid
within: 1h
window: {when: 'event.kind == "tool_call" && event.tool == "pay"', sum: event.args.amount, judge: 'event.tool == "audit"', having: sum == 100.0}
then: {action: warn}
---
id: hangs
within: 10s
sequence: [{name: call, when: 'event.kind == "tool_call" && event.tool == "slow"'}, {not: 'event.kind == "tool_result" && event.call_id == call.call_id'}]
then: {action: log}
---
id: hung
when: event.kind == "match" && event.attrs.pattern == "hangs" && event.tool == "slow" && event.args.n == 1 && event.role == "worker"
then: {action: terminate}
---
tests:
  - name: a result joins the call as it was modified
    events:
      - {tool: mail, call_id: a, args: {to: x@y.test, bulk: true}, check: true, expect: modify, expect_args: {to: x@y.test}}
      - {kind: tool_result, call_id: a, expect: warn}
  - name: a result is modified as a check, and by a command otherwise
    events:
      - {kind: tool_result, text: pin 1234, check: true, expect: modify, expect_text: pin ****}
      - {kind: tool_result, text: pin 1234, expect: modify, expect_text: pin ****}
  - name: a modification that only the second judgement finds denies
    events: [{tool: chain, check: true, expect: deny}, {tool: chain, args: {b: 2}, check: true, expect: modify}]
  - name: an ask stands though the modification removed its cause, and a denial skips modifying
    events:
      - {tool: pay, args: {amount: 900}, check: true, expect: ask, expect_args: {amount: 100}}
      - {tool: pay, args: {amount: 9000}, check: true, expect: deny}
  - name: a refused call that happens after all is remembered as modified, once
    events:
      - {tool: pay, call_id: a, args: {amount: 900}, check: true, expect: ask}
      - {tool: audit}
      - {kind: tool_result, call_id: a}
      - {kind: tool_result, call_id: a}
      - {tool: audit, expect: warn}
  - name: a retry gets its modification again
    events:
      - {id: a, tool: pay, args: {amount: 200}, check: true, expect: modify, expect_args: {amount: 100}}
      - {id: a, tool: pay, args: {amount: 200.0}, time: 5, check: true, expect: modify, expect_args: {amount: 100}}
      - {tool: audit, expect: warn}
  - name: a timer's match is fed back, and quarantines before the next check
    events: [{tool: slow, call_id: a, args: {n: 1}, role: worker}, {at: 11s, tool: search, check: true, expect: terminate}]
  - name: each kind of invalid check is denied
    events:
      - {id: "@1", check: true, expect: deny}
      - {usage: {tokens: -1}, check: true, expect: deny}
      - {usage: {cost: -0.5}, check: true, expect: deny}
      - {kind: match, check: true, expect: deny}
      - {session: "", check: true, expect: deny}
      - {labels: private, check: true, expect: deny}
      - {args: {a: 1, a: 2}, check: true, expect: deny}
      - {check: "true", expect: deny}
      - {unheard_of: [1], check: true}
