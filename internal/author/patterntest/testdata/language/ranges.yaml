id: strict-range
scope: event.session == "strict"
within: 1h
sequence:
  - when: event.tool == "a"
  - {when: event.tool == "b", times: {min: 2, max: 3}, next: true}
  - {when: event.tool == "c", next: true}
then: {action: warn}
tests:
  - name: two or three, with nothing before or among them
    events:
      - &a {session: strict, tool: a}
      - &b {session: strict, tool: b}
      - &c {session: strict, tool: c}
      - *a
      - *b
      - *b
      - {session: strict, tool: c, expect: warn}
      - *a
      - *b
      - *b
      - *b
      - *b
      - *c
      - *a
      - *b
      - {session: strict, tool: x}
      - *b
      - *c
---
id: optional
within: 1h
sequence:
  - when: event.tool == "a"
  - {name: quote, when: event.tool == "quote", times: {min: 0, max: 1}, next: true}
  - {when: event.tool == "pay" && event.args.n > quote.args.n, next: true}
then: {action: modify, args: {quotes: size(events(quote))}}
tests:
  - name: a clause on a step that is left out is left out too
    events:
      - {tool: a}
      - {tool: pay, args: {n: 1}, expect: modify, expect_args: {n: 1, quotes: 0}}
      - {tool: a}
      - {tool: quote, args: {n: 5}}
      - {tool: pay, args: {n: 6}, expect: modify, expect_args: {n: 6, quotes: 1}}
      - {tool: a}
      - {tool: quote, args: {n: 5}}
      - {tool: pay, args: {n: 4}}
---
id: used-up
within: session
consume: true
sequence: [{when: event.tool == "read"}, {when: event.tool == "send"}]
then: {action: deny}
tests:
  - name: a refused check uses nothing up, so trying again does not help
    events:
      - {tool: read}
      - {tool: read}
      - {tool: send, check: true, expect: deny}
      - {tool: send, check: true, expect: deny}
      - {tool: send, expect: deny}
      - {tool: send, expect: deny}
      - {tool: send}
