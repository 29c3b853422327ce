# A user's sessions may lie in different partitions, so these patterns act by command and need no verdict.
id: budget.daily-tokens
title: A user has used a day's tokens
description: >
  The sessions of one user.id together have passed values.max_daily_tokens in 24 hours, and each is sent to its wrap_up flow
  when it spends more. A service account that many people share also matches; exempt it with "unless", or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
by: user
within: 1d
window:
  when: event.usage.tokens > 0
  sum: event.usage.tokens
  having: values.max_daily_tokens > 0 && sum > values.max_daily_tokens
then:
  action: redirect
  to: wrap_up
  reason: the user's daily budget of tokens is used up; give your answer now
tests:
  - name: it adds up across agents, and comes back
    given: {values: {max_daily_tokens: 100}}
    events:
      - {at: 0s, agent: a, kind: output, user: {id: ann}, usage: {tokens: 60}}
      - {at: 1h, agent: b, kind: output, user: {id: bo}, usage: {tokens: 60}}
      - {at: 2h, agent: c, kind: output, user: {id: ann}, usage: {tokens: 41}, expect: redirect}
      - {at: 25h, agent: d, kind: output, user: {id: ann}, usage: {tokens: 1}}
---
id: budget.daily-tokens-warning
title: A user is near the end of a day's tokens
description: >
  The sessions of one user.id together have used values.budget_warning_share of values.max_daily_tokens. Nothing is refused yet.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: medium
by: user
within: 1d
cooldown: 1h
window:
  when: event.usage.tokens > 0
  sum: event.usage.tokens
  having: values.max_daily_tokens > 0 && sum >= double(values.max_daily_tokens) * double(values.budget_warning_share)
then:
  action: warn
  reason: the user's daily budget of tokens is running out
tests:
  - name: at 80%
    given: {values: {max_daily_tokens: 100}}
    events:
      - {agent: a, kind: output, user: {id: ann}, usage: {tokens: 79}}
      - {agent: b, kind: output, user: {id: ann}, usage: {tokens: 1}, expect: warn}
  - name: other users' spending does not count
    given: {values: {max_daily_tokens: 100}}
    events:
      - {session: a, kind: output, user: {id: ann}, usage: {tokens: 50}}
      - {session: b, kind: output, user: {id: bo}, usage: {tokens: 50}}
---
id: budget.daily-cost
title: A user has used a day's money
description: >
  The sessions of one user.id together have passed values.max_daily_cost in 24 hours, and each is sent to its wrap_up flow
  when it spends more. A service account that many people share also matches; exempt it with "unless", or raise the value.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: high
by: user
within: 1d
window:
  when: event.usage.cost > 0.0
  sum: event.usage.cost
  having: values.max_daily_cost > 0 && sum > values.max_daily_cost
then:
  action: redirect
  to: wrap_up
  reason: the user's daily budget of money is used up; give your answer now
tests:
  - name: it adds up across agents, and comes back
    given: {values: {max_daily_cost: 100}}
    events:
      - {at: 0s, agent: a, kind: output, user: {id: ann}, usage: {cost: 60}}
      - {at: 1h, agent: b, kind: output, user: {id: bo}, usage: {cost: 60}}
      - {at: 2h, agent: c, kind: output, user: {id: ann}, usage: {cost: 41}, expect: redirect}
      - {at: 25h, agent: d, kind: output, user: {id: ann}, usage: {cost: 1}}
---
id: budget.daily-cost-warning
title: A user is near the end of a day's money
description: >
  The sessions of one user.id together have used values.budget_warning_share of values.max_daily_cost. Nothing is refused yet.
guidance: Your budget is limited; when warned, finish the most important work first.
tags: [budget]
severity: medium
by: user
within: 1d
cooldown: 1h
window:
  when: event.usage.cost > 0.0
  sum: event.usage.cost
  having: values.max_daily_cost > 0 && sum >= double(values.max_daily_cost) * double(values.budget_warning_share)
then:
  action: warn
  reason: the user's daily budget of money is running out
tests:
  - name: at 80%
    given: {values: {max_daily_cost: 100}}
    events:
      - {agent: a, kind: output, user: {id: ann}, usage: {cost: 79}}
      - {agent: b, kind: output, user: {id: ann}, usage: {cost: 1}, expect: warn}
  - name: other users' spending does not count
    given: {values: {max_daily_cost: 100}}
    events:
      - {session: a, kind: output, user: {id: ann}, usage: {cost: 50}}
      - {session: b, kind: output, user: {id: bo}, usage: {cost: 50}}
