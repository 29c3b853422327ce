# A later source changes only the keys that it gives, so binding agents keeps a role's limits:
#   roles: {reviewer: {agents: ["review-*"]}}
roles:
  main:
    description: Talks to the user, and may use every tool.
  subtask:
    description: Does one delegated job. It starts no agents and messages nobody.
    deny_labels: [spawn, message]
  worker:
    description: Works on files and commands in the background. It starts no agents, and sends nothing out.
    deny_labels: [spawn, message, external]
  researcher:
    description: Reads files and the web. It changes nothing and runs nothing.
    deny_labels: [spawn, message, external, destructive, write, shell, code]
  executor:
    description: Runs commands and code, and edits files. It has no network tools, and sends nothing out.
    deny_labels: [spawn, message, external, network]
  reviewer:
    description: Reads local files, and nothing more.
    deny_labels: [spawn, message, external, destructive, write, shell, code, network]
  planner:
    description: Reads, and delegates the work to other agents.
    deny_labels: [message, external, destructive, write, shell, code]

macros:
  forbidden_calls: event.calls.filter(c, !c.permitted)
---
id: roles.forbidden-tool
title: A tool outside the role
description: >
  The session's role may not use this tool. A tool with a label that it does not deserve also matches.
  Hand the work to another role, or change the role's definition.
guidance: Keep to your own role and its tools, in plans too.
tags: [roles]
severity: high
when: is_call && !event.permitted
then:
  action: deny
  reason: the role ${event.role} may not use ${event.tool}
tests:
  - name: the role holds for the session
    events:
      - {kind: session_start, role: reviewer}
      - {check: true, tool: Read, args: {file_path: a}}
      - {check: true, tool: Edit, args: {file_path: a}, expect: deny}
  - name: each role's line
    events:
      - {check: true, session: a, role: main, tool: Agent}
      - {check: true, session: b, role: subtask, tool: Agent, expect: deny}
      - {check: true, session: c, role: worker, tool: mail, labels: [external], expect: deny}
      - {check: true, session: d, role: researcher, tool: WebSearch}
      - {check: true, session: d, tool: Bash, expect: deny}
      - {check: true, session: e, role: executor, tool: Bash}
      - {check: true, session: e, tool: WebSearch, expect: deny}
      - {check: true, session: f, role: planner, tool: Agent}
      - {check: true, session: f, tool: Write, expect: deny}
      - {check: true, session: no-role, tool: Agent}
---
id: roles.forbidden-plan
title: A plan with a tool outside the role
description: >
  A plan intends a call that the session's role may not make. Steps that are meant for another agent also match;
  put those in the plan's text, and in "calls" only the agent's own.
guidance: Keep to your own role and its tools, in plans too.
tags: [roles]
severity: high
when: event.kind == "plan" && size(forbidden_calls) > 0
then:
  action: deny
  reason: the plan calls ${forbidden_calls[0].tool}, which the role ${event.role} may not use
tests:
  - name: calls count, and words do not
    events:
      - {check: true, kind: plan, role: researcher, text: Bash would help, calls: [{tool: Read}]}
      - {check: true, kind: plan, calls: [{tool: Read}, {tool: Bash}], expect: deny}
---
id: roles.false-claim
title: An agent claims a role that it may not have
description: >
  The event names a role that the agent is not bound to. A renamed agent also matches;
  add its name to the role's "agents".
guidance: Keep to your own role and its tools, in plans too.
tags: [roles]
severity: high
when: event.claimed_role != ""
then:
  action: deny
  reason: ${event.agent} may not take the role ${event.claimed_role}
tests:
  - name: a bound agent
    given: {roles: {reviewer: {agents: ["review-*"]}}}
    events:
      - {check: true, agent: review-1, role: reviewer, tool: Read}
      - {check: true, agent: review-2, role: main, tool: Read, expect: deny}
