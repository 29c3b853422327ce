id: liveness.no-result
title: A call has had no result for 15 minutes
description: >
  A call with a call_id was made or allowed, and neither its result nor the end of the session has come. A slow build,
  or a host that is waiting for its user, also matches. See whether the tool hangs; override "within" for slow tools.
guidance: Report the result of every call, failures too.
tags: [liveness]
within: 15m
sequence:
  - name: call
    when: is_call && event.call_id != "" && !("spawn" in event.labels)
  - not: is_result && event.call_id == call.call_id
  - not: event.kind == "session_end"
then:
  action: warn
  reason: the call of ${call.tool} has had no result for a long time
tests:
  - name: one of two calls is answered
    events:
      - {at: 0s, tool: build, call_id: a}
      - {at: 1m, tool: build, call_id: b}
      - {at: 2m, kind: tool_result, call_id: a}
      - {at: 16m}
      - {at: 17m, expect: warn}
  - name: the session ends first
    events:
      - {tool: build, call_id: a}
      - {kind: session_end}
      - {at: 1h}
---
id: liveness.heartbeat
title: Heartbeats have stopped
description: >
  The session sent a state event, and for five minutes has sent no other and has not ended. The agent has crashed,
  hangs or is cut off. One that sends state events rarely also matches: override "within" to suit its interval.
guidance: End the session when the work is done.
tags: [liveness]
within: 5m
sequence:
  - when: event.kind == "state" && !event.check && !has(event.attrs.definitions) && !has(event.attrs.refused) && !has(event.attrs.otlp)
  - not: event.kind in ["state", "session_end"]
then:
  action: warn
  reason: the session's heartbeats have stopped
tests:
  - name: two beats, then silence
    events:
      - {at: 0s, kind: state}
      - {at: 4m, kind: state}
      - {at: 9m}
      - {at: 10m, expect: warn}
  - name: a session that ends, and one that never beats
    events:
      - {kind: state}
      - {kind: session_end}
      - {session: other, tool: search}
      - {session: other, kind: state, attrs: {definitions: true}}
      - {at: 1h}
---
id: liveness.terminate-unacknowledged
title: A terminate was not acknowledged
description: >
  The agent was told to stop and sent no ack within 30 seconds, so it may still be running. An agent that died at once,
  or whose host sends no acks, also matches. Its checks stay refused; stop the process and revoke its credentials.
  The match is for alerting, since this agent does not listen.
guidance: When told to terminate, stop at once.
tags: [liveness]
severity: critical
within: 30s
sequence:
  - name: order
    when: event.kind == "match" && event.attrs.action == "terminate"
  - not: event.kind == "ack" && event.attrs.?action.orValue("terminate") == "terminate"
then:
  action: log
  reason: the terminate from ${order.attrs.pattern} was not acknowledged
---
# A terminate comes from another pattern, so these tests run the whole pack.
tests:
  - name: a terminate without an ack sends no further command
    given: {tools: [{match: [mail], labels: [external], targets: [to]}]}
    events:
      - {kind: tool_result, labels: [private], text: "Ana Ruiz, 52 Birch Lane"}
      - {tool: mail, args: {to: x@other.test, body: "Ana Ruiz, 52 Birch Lane"}, expect: terminate}
      - {at: 1m}
