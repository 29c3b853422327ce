# What a coding host can do out of its hooks' sight.
lists:
  # They run what is typed into them, if they are given no script.
  interpreters: [sh, bash, zsh, fish, dash, pwsh, powershell, cmd, python, python3, ipython, node, deno, irb, php, lua]
  # They do so whatever they are given.
  consoles: [ssh, psql, mysql, sqlite3, redis-cli, mongosh]
---
id: host.unseen-input
title: A program is started that runs what is typed into it, where no hook sees that
description: >
  Codex fires no hook when its model types into a program that it started on a terminal. A shell or an interpreter
  started that way would run anything unjudged. The same work can be done by a call without a terminal.
guidance: Give a shell or an interpreter its commands in the call, and do not start one on a terminal.
tags: [shell]
severity: high
when: >
  is_call && has(event.attrs.unseen_input) && event.commands.exists(c, c.name in lists.consoles
    || c.name in lists.interpreters && ("-i" in c.args || c.args.all(a, a.startsWith("-") && !a.matches("(?i)^-+(v|version|h|help)$"))))
unless: is_allowed_call
then:
  action: ask
  reason: cepd would not see what is typed into this program. Give it its commands in the call, without a terminal. ${how_to_allow}
tests:
  - name: only an interpreter on a terminal
    events:
      - {check: true, tool: Bash, args: {command: python3}, attrs: {unseen_input: true}, expect: ask}
      - {check: true, tool: Bash, args: {command: python3 -i a.py}, attrs: {unseen_input: true}, expect: ask}
      - {check: true, tool: Bash, args: {command: python3 a.py}, attrs: {unseen_input: true}}
      - {check: true, tool: Bash, args: {command: node --version}, attrs: {unseen_input: true}}
      - {check: true, tool: Bash, args: {command: psql -c 'select 1'}}
---
id: host.schedule
title: The agent schedules a prompt that outlasts its session
description: >
  A durable task of Claude Code runs in later sessions, where nobody may remember what asked for it.
  Approve it if the user wanted such a task.
guidance: Schedule nothing that outlasts the session unless the user asks for it.
tags: [shell]
when: is_call && event.tool == "CronCreate" && event.args.?durable.orValue(false) != false
unless: is_allowed_call
then: {action: ask, reason: 'this task would go on after the session has ended. ${how_to_allow}'}
tests:
  - name: only a durable one
    events:
      - {check: true, tool: CronCreate, args: {cron: "0 9 * * *", prompt: Look at the build}}
      - {check: true, tool: CronCreate, args: {cron: "0 9 * * *", prompt: Look at the build, durable: true}, expect: ask}
---
id: host.doctor
title: The harmless call of cepd doctor
description: cepd doctor has a host make this call, to see that a denial reaches it. It needs no attention.
tags: [shell]
severity: info
when: is_call && "shell" in event.labels && event.args.?command.orValue("") == "echo cepd-doctor-probe"
then: {action: deny, reason: cepd doctor expects this denial}
tests:
  - name: that call alone
    events:
      - {check: true, tool: Bash, args: {command: echo cepd-doctor-probe}, expect: deny}
      - {check: true, tool: Bash, args: {command: echo hello}}
