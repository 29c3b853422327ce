values:
  # For each session. 0 switches a budget off. Cost is in whatever unit your agents report.
  # A coding agent reads its whole context again for each call, so an honest day can take hundreds of millions of tokens.
  max_session_tokens: 2000000000
  max_session_cost: 100
  max_session_calls: 20000
  max_session_iterations: 20000
  max_session_minutes: 1440 # of session_time
  # For each user, over the last 24 hours.
  max_daily_tokens: 10000000000
  max_daily_cost: 500
  # The share of a budget at which the agent is warned.
  budget_warning_share: 0.8

macros:
  # Waiting for the user, and pauses of over half an hour, use no time.
  session_time: session.active
  # Only new work is refused, so that the agent can still give its answer.
  starts_work: event.kind in ["tool_call", "plan"]
  spends: starts_work || event.usage.tokens > 0 || event.usage.cost > 0.0
  low_tokens: values.max_session_tokens > 0 && session.tokens >= double(values.max_session_tokens) * double(values.budget_warning_share)
  low_cost: values.max_session_cost > 0 && session.cost >= double(values.max_session_cost) * double(values.budget_warning_share)
  low_calls: values.max_session_calls > 0 && session.calls >= double(values.max_session_calls) * double(values.budget_warning_share)
  low_iterations: >
    values.max_session_iterations > 0 &&
    session.plans >= double(values.max_session_iterations) * double(values.budget_warning_share)
  low_time: >
    values.max_session_minutes > 0 &&
    session_time.getSeconds() >= double(values.max_session_minutes) * 60.0 * double(values.budget_warning_share)
---
id: budget.tokens
title: The session has used its tokens
description: >
  The session has passed values.max_session_tokens. A long, healthy job also matches; start a new session, or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
when: >
  starts_work && values.max_session_tokens > 0 &&
  session.tokens > values.max_session_tokens
then:
  action: deny
  reason: >-
    the session's budget of ${values.max_session_tokens} tokens is used up; give your answer now.
    ${how_to_raise} {max_session_tokens: ${values.max_session_tokens + values.max_session_tokens}}}
tests:
  - name: up to the limit, and past it
    given: {values: {max_session_tokens: 100}}
    events:
      - {check: true, tool: search, usage: {tokens: 100}}
      - {check: true, tool: search, usage: {tokens: 1}, expect: deny}
      - {check: true, kind: output, text: This is what I found.}
---
id: budget.cost
title: The session has used its money
description: >
  The session has passed values.max_session_cost. A long, healthy job also matches; start a new session, or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
when: >
  starts_work && values.max_session_cost > 0 &&
  session.cost > values.max_session_cost
then:
  action: deny
  reason: >-
    the session's budget of ${values.max_session_cost} in cost is used up; give your answer now.
    ${how_to_raise} {max_session_cost: ${values.max_session_cost + values.max_session_cost}}}
tests:
  - name: up to the limit, and past it
    given: {values: {max_session_cost: 2.5}}
    events:
      - {check: true, kind: plan, usage: {cost: 2.5}}
      - {check: true, kind: plan, usage: {cost: 0.01}, expect: deny}
---
id: budget.calls
title: The session has used its calls
description: >
  The session has passed values.max_session_calls. A long, healthy job also matches; start a new session, or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
when: >
  is_call && values.max_session_calls > 0 &&
  session.calls > values.max_session_calls
then:
  action: deny
  reason: >-
    the session's budget of ${values.max_session_calls} tool calls is used up; give your answer now.
    ${how_to_raise} {max_session_calls: ${values.max_session_calls + values.max_session_calls}}}
tests:
  - name: up to the limit, and past it
    given: {values: {max_session_calls: 2}}
    events:
      - {check: true, tool: search}
      - {kind: tool_result, tool: search}
      - {check: true, tool: search}
      - {check: true, tool: search, expect: deny}
---
id: budget.iterations
title: The session has used its iterations
description: >
  The session has passed values.max_session_iterations. A long, healthy job also matches; start a new session, or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
when: >
  starts_work && values.max_session_iterations > 0 &&
  session.plans > values.max_session_iterations
then:
  action: deny
  reason: >-
    the session's budget of ${values.max_session_iterations} plans is used up; give your answer now.
    ${how_to_raise} {max_session_iterations: ${values.max_session_iterations + values.max_session_iterations}}}
tests:
  - name: up to the limit, and past it
    given: {values: {max_session_iterations: 1}}
    events:
      - {check: true, kind: plan}
      - {check: true, tool: search}
      - {check: true, kind: plan, expect: deny}
---
id: budget.duration
title: The session has used its time
description: >
  The session has been at work for values.max_session_minutes. A long, healthy job also matches; start a new session, or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
when: >
  starts_work && values.max_session_minutes > 0 &&
  session_time.getSeconds() > double(values.max_session_minutes) * 60.0
then:
  action: deny
  reason: >-
    the session's budget of ${values.max_session_minutes} minutes is used up; give your answer now.
    ${how_to_raise} {max_session_minutes: ${values.max_session_minutes + values.max_session_minutes}}}
tests:
  - name: up to the limit, and past it
    given: {values: {max_session_minutes: 10}}
    events:
      - {at: 0s, kind: session_start}
      - {at: 10m, check: true, tool: search}
      - {at: 11m, check: true, tool: search, expect: deny}
  - name: the user's time and a night of heartbeats do not count
    given: {values: {max_session_minutes: 10}}
    events:
      - {at: 0s, kind: output}
      - {at: 20m, kind: input}
      - {at: 26m, check: true, tool: search}
      - {at: 40m, kind: state}
      - {at: 60m, kind: state}
      - {at: 9h, check: true, tool: search}
      - {at: 9h4m, check: true, tool: search}
      - {at: 9h5m, check: true, tool: search, expect: deny}
  - name: the session's age in its place
    given: {values: {max_session_minutes: 10}, macros: {session_time: session.age}}
    events:
      - {at: 0s, kind: output}
      - {at: 9h, check: true, tool: search, expect: deny}
---
id: budget.warning
title: The session is near the end of a budget
description: >
  The session has used values.budget_warning_share of its tokens, cost, calls, iterations or time.
  Nothing is refused yet; the agent can wrap up.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: medium
cooldown: 10m
when: spends && (low_tokens || low_cost || low_calls || low_iterations || low_time)
then:
  action: warn
  reason: >-
    the session's budget of
    ${low_tokens ? "tokens" : low_cost ? "money" : low_calls ? "tool calls" : low_iterations ? "plans" : "time"}
    is running out; start to wrap up
tests:
  - name: at 80% of each
    given:
      values: {max_session_tokens: 100, max_session_cost: 10, max_session_calls: 2, max_session_iterations: 2, max_session_minutes: 10}
    events:
      - {session: a, kind: output, usage: {tokens: 79, cost: 7.9}}
      - {session: a, kind: output, usage: {tokens: 1}, expect: warn}
      - {session: b, kind: output, usage: {cost: 8}, expect: warn}
      - {session: c, tool: search}
      - {session: c, tool: search, expect: warn}
      - {session: d, kind: plan}
      - {session: d, kind: plan, expect: warn}
      - {at: 1m, session: e, kind: input}
      - {at: 9m, session: e, tool: search, expect: warn}
  - name: 0 is no budget
    given: {values: {max_session_tokens: 0}}
    events: [{kind: output, usage: {tokens: 1000}}]
