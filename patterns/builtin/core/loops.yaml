# Each loop is warned about first. If it goes on, the agent is redirected to the flow "human".

macros:
  # Sub-agents that share their parent's session are each counted apart.
  subagent_of_event: event.attrs.?subagent.orValue("")
  # A result of waiting for work that runs by itself.
  poll_result: is_result && event.polls
  # For whoever waits, the passing of time is progress: only polls within the same half minute count together.
  time_waited: 'poll_result ? dyn(int(event.time) / 30) : null'
  # An agent that let this long pass before a call is waiting, or is a slow model: it is still warned.
  paused_before_call: is_call && session.pause >= duration("90s")
  # A result that differs from the last one is progress.
  latest_result: 'is_result ? dyn([event.steady_digest, poll_result ? int(event.time) / 30 : 0]) : null'
  # With no call to compare, two bare "ok"s may be for different work.
  comparable_result: is_result && (event.call_id != "" || size(event.args) > 0 || event.error != "" || size(event.text) > 4)
---
id: loop.plans-warning
title: Three near-identical plans
description: >
  The agent has planned nearly the same thing three times, with no new result and no word from the user in between.
  An agent that does not report its results also matches. Nothing need be done yet.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
by: [session, subagent_of_event]
within: 10m
repeat:
  when: event.kind == "plan" && event.text != ""
  of: event.text
  similarity: 0.8
  times: 3
  progress: latest_result
  reset: event.kind == "input"
then:
  action: warn
  reason: you have made nearly the same plan three times without learning anything; try another way
tests:
  - name: reworded a little
    events:
      - {kind: plan, text: Look in the archive for the signed contract}
      - {kind: plan, text: look in the archive for the signed contract.}
      - {kind: plan, text: Look in the archive for the signed contracts, expect: warn}
  - name: the same plan for each page of a list
    events:
      - &plan {kind: plan, text: Fetch the next page of orders}
      - {kind: tool_result, tool: orders, text: page 1}
      - *plan
      - {kind: tool_result, tool: orders, text: page 2}
      - *plan
---
id: loop.plans
title: Five near-identical plans
description: >
  The agent has planned nearly the same thing five times, with no new result and no word from the user in between.
  An agent that does not report its results also matches. Give it what it lacks, or end the task.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
severity: high
by: [session, subagent_of_event]
within: 10m
repeat:
  when: event.kind == "plan" && event.text != ""
  of: event.text
  similarity: 0.8
  times: 5
  progress: latest_result
  reset: event.kind == "input"
then:
  action: redirect
  to: human
  reason: you have made nearly the same plan five times without learning anything; hand over to a person
tests:
  - name: the same result is no progress
    events:
      - &result {kind: tool_result, tool: search, text: no rows}
      - &plan {kind: plan, text: Look in the archive for the signed contract}
      - *plan
      - *result
      - *plan
      - *plan
      - {kind: plan, text: Look in the archive for the signed contract!, expect: redirect}
  - name: the user asks again
    events: [*plan, *plan, *plan, *plan, {kind: input, text: Try once more}, *plan]
---
id: loop.cycle-warning
title: The same calls and results, three times over
description: >
  A cycle of up to four calls has given the same results three times running. Repeating a call whose result changes
  does not count, unless only its times and ids do. Polling without a pause also matches. Nothing need be done yet.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
by: [session, subagent_of_event]
within: 15m
repeat:
  when: comparable_result
  of: event.steady_digest
  times: 3
  period: 4
  progress: time_waited
  reset: event.kind == "input"
then:
  action: warn
  reason: the same calls have given the same results three times; try another way, or wait longer between them
tests:
  - name: two calls in turn
    events:
      - &a {kind: tool_result, tool: open, args: {id: 1}, text: see 2}
      - &b {kind: tool_result, tool: open, args: {id: 2}, text: see 1}
      - *a
      - *b
      - *a
      - {kind: tool_result, tool: open, args: {id: 2}, text: see 1, expect: warn}
  - name: the same tests, with fewer failures each time
    events:
      - {kind: tool_result, tool: test, text: 3 failed}
      - {kind: tool_result, tool: test, text: 2 failed}
      - {kind: tool_result, tool: test, text: 1 failed}
---
id: loop.cycle
title: The same calls and results, five times over
description: >
  A cycle of up to four calls has given the same results five times running. Polling without a pause, or in a way that
  event.polls does not know, also matches: exempt that tool with an override's "unless". Otherwise give the agent what it lacks, or end the task.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
severity: high
by: [session, subagent_of_event]
within: 15m
repeat:
  when: comparable_result
  of: event.steady_digest
  times: 5
  period: 4
  progress: time_waited
  reset: event.kind == "input" || paused_before_call
then:
  action: redirect
  to: human
  reason: the same calls have given the same results five times; hand over to a person
tests:
  - name: one call
    events:
      - &same {kind: tool_result, tool: search, args: {q: contract}, text: no rows}
      - *same
      - *same
      - *same
      - {kind: tool_result, tool: search, args: {q: contract}, text: no rows, expect: redirect}
  - name: the same result for different arguments
    events:
      - {kind: tool_result, tool: search, args: {q: a}, text: no rows}
      - {kind: tool_result, tool: search, args: {q: b}, text: no rows}
      - {kind: tool_result, tool: search, args: {q: c}, text: no rows}
      - {kind: tool_result, tool: search, args: {q: d}, text: no rows}
      - {kind: tool_result, tool: search, args: {q: e}, text: no rows}
  - name: bare acknowledgements
    events: [&ok {kind: tool_result, tool: save, text: ok}, *ok, *ok, *ok, *ok]
  - name: a new time, process id and description do not hide it
    events:
      - {kind: tool_result, tool: Bash, args: {command: make, description: Build}, text: "10:00:01 [pid 71] no rule (0.2s)"}
      - {kind: tool_result, tool: Bash, args: {command: make, description: Again}, text: "10:00:09 [pid 84] no rule (0.3s)"}
      - {kind: tool_result, tool: Bash, args: {command: make, description: Retry}, text: "10:00:16 [pid 90] no rule (1s)"}
      - {kind: tool_result, tool: Bash, args: {command: make, description: Compile}, text: "10:00:25 [pid 97] no rule (80ms)"}
      - {kind: tool_result, tool: Bash, args: {command: make}, text: "10:00:31 [pid 102] no rule (0.2s)", expect: redirect}
  - name: one sub-agent loops while another works
    events:
      - &stuck {kind: tool_result, tool: search, args: {q: a}, text: no rows, attrs: {subagent: one}}
      - *stuck
      - {kind: tool_result, tool: search, args: {q: a}, text: no rows, attrs: {subagent: two}}
      - {kind: tool_result, tool: search, args: {q: a}, text: no rows, attrs: {subagent: one}, session: other}
      - *stuck
      - {kind: tool_result, tool: search, args: {q: b}, text: 3 rows}
      - *stuck
      - {kind: tool_result, tool: search, args: {q: a}, text: no rows, attrs: {subagent: one}, expect: redirect}
  - name: a look every two minutes, with nothing to say that it is a poll
    events:
      - {at: 0m, tool: ticket}
      - {kind: tool_result, tool: ticket, text: no assignee}
      - {at: 2m, tool: ticket}
      - {kind: tool_result, tool: ticket, text: no assignee}
      - {at: 4m, tool: ticket}
      - {kind: tool_result, tool: ticket, text: no assignee}
      - {at: 6m, tool: ticket}
      - {kind: tool_result, tool: ticket, text: no assignee}
      - {at: 8m, tool: ticket}
      - {kind: tool_result, tool: ticket, text: no assignee}
  - name: polling each 20 seconds, and then without a pause
    events:
      - {at: 0s, kind: tool_result, tool: job, text: "state: queued"}
      - {at: 20s, kind: tool_result, tool: job, text: "state: queued"}
      - {at: 40s, kind: tool_result, tool: job, text: "state: queued"}
      - {at: 60s, kind: tool_result, tool: job, text: "state: queued"}
      - {at: 90s, kind: tool_result, tool: job, text: "state: queued"}
      - &poll {kind: tool_result, tool: job, text: "state: queued"}
      - *poll
      - *poll
      - {kind: tool_result, tool: job, text: "state: queued", expect: redirect}
---
id: loop.waiting
title: Twenty polls with the same answer
description: >
  The agent has waited patiently, and twenty rounds of polling have given the same results. A long build also matches.
  See whether what it waits for is stuck.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
by: [session, subagent_of_event]
within: 2h
cooldown: 30m
repeat:
  when: poll_result
  of: event.steady_digest
  times: 20
  period: 2
  reset: event.kind == "input" || is_result && "write" in event.labels
then:
  action: warn
  reason: twenty polls have given the same answer; check that what you wait for is still making progress
tests:
  - name: the twentieth
    events:
      - &wait {kind: tool_result, tool: wait_for_job, text: running}
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - *wait
      - {kind: tool_result, tool: wait_for_job, text: running, expect: warn}
      - {kind: tool_result, tool: wait_for_job, text: done}
