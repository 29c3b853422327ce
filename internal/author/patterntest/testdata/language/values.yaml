id: json
when: >
  event.kind == "tool_result" && (type(event.json) == list ? sum(event.json) > 2 : event.json.?order.?total.orValue(0) > 2)
then: {action: warn}
tests:
  - name: layout does not matter, and other text is an empty map
    events:
      - {kind: tool_result, text: '{"order":{"total":3}}', expect: warn}
      - {kind: tool_result, text: "\n{ \"order\" : {\"total\": 3.0} }\n", expect: warn}
      - {kind: tool_result, text: "[1, 1.5]", expect: warn}
      - {kind: tool_result, text: '{"order":{"total":3}} and more'}
      - {kind: tool_result, text: '{"order":{"total":3}'}
      - {kind: tool_result, text: "null"}
      - {kind: tool_result}
---
id: capture
when: capture(event.text, r"order (\d+)-(\w+)") == ["12", "b"] || capture(event.text, event.tool + "+") == ["xx"]
then: {action: warn}
tests:
  - name: the first match's groups, or that match
    events:
      - {tool: z, text: order 12-b and order 13-c, expect: warn}
      - {tool: z, text: order 13-c and order 12-b}
      - {tool: x, text: axxa, expect: warn}
---
id: backdated
when: has(event.claimed_time) && event.time - event.claimed_time > duration("24h")
unless: {when: event.agent == "importer", until: 2030-01-01}
then: {action: warn}
tests:
  - name: the claimed time is a value, and an exception ends
    events:
      - {tool: a}
      - {tool: a, time: "2001-01-01T00:00:00Z", expect: warn}
      - {tool: a, time: "2001-01-01T00:00:00Z", agent: importer}
      - {at: 3000d, tool: a, time: "2001-01-01T00:00:00Z", agent: importer, expect: warn}
---
lists: {hosts: [a.test]}
---
for: {agent: "web-*"}
lists: {hosts+: [b.test]}
---
for: {role: main}
until: 2030-01-01
lists: {hosts+: [c.test]}
---
id: hosts
when: '!in_domains(event.text, lists.hosts)'
then: {action: warn}
tests:
  - name: documents that fit add up, until they expire
    events:
      - {text: a.test}
      - {text: b.test, expect: warn}
      - {text: b.test, agent: web-1}
      - {text: c.test, agent: web-1, expect: warn}
      - {text: c.test, agent: web-1, role: main}
      - {text: b.test, agent: web-1, role: main}
      - {at: 3000d, text: c.test, agent: web-1, role: main, expect: warn}
