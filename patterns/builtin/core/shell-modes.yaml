values:
  # auto: as allow-list once allowed_commands or shell_presets has an entry, and until then as full.
  # allow-list: read-only and listed commands pass, and the rest wait for a person.
  # full: no allow-list. deny: no shell. Denied and dangerous commands pass in no mode.
  shell_mode: auto

lists:
  allowed_commands: []
  # Any of read-only, network and development.
  shell_presets: []
  network_commands: [curl, wget, ping, dig, nslookup, host, whois, traceroute, git fetch, git pull, git clone, git ls-remote]
  development_commands: [
    mkdir, touch, cp, mv, tee, sed, awk, patch, apply_patch, tar, zip, unzip, mktemp,
    git add, git commit, git checkout, git switch, git branch, git stash, git merge, git mv, git apply, git init,
    make, cmake, ninja, gcc, g++, clang, go, gofmt, rustc, cargo build, cargo check, cargo test, cargo run, cargo fmt, cargo clippy,
    python, pytest, tox, ruff, mypy, black, pip install, pip list, pip show, uv run, uv sync,
    node, tsc, eslint, prettier, jest, vitest, npm test, npm run, npm install, npm ci, npm ls,
    pnpm test, pnpm run, pnpm install, yarn test, yarn run, yarn install,
    java, javac, mvn, gradle, ./gradlew, dotnet build, dotnet test, ruby, bundle install, bundle exec,
  ]

macros:
  allow_list_on: >
    values.shell_mode != "full" &&
    (values.shell_mode != "auto" || size(lists.allowed_commands) > 0 || size(lists.shell_presets) > 0)
  unlisted_runs: >
    unlisted(
      unlisted(
        unlisted(event.commands, lists.allowed_commands),
        "network" in lists.shell_presets ? lists.network_commands : []),
      "development" in lists.shell_presets ? lists.development_commands : [])
---
id: shell.not-allowed
title: A command outside the allow-list
description: >
  The allow-list is on, and a command is neither read-only nor listed. A listed program also matches when it is run from an
  unlisted folder, or with a variable such as PATH or LD_PRELOAD set. Approve it, or add it to lists.allowed_commands.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [shell]
severity: medium
when: is_call && "shell" in event.labels && allow_list_on && size(unlisted_runs) > 0
unless: is_allowed_call
then:
  action: ask
  reason: 'not on the allow-list: ${redact(unlisted_runs[0].text)}. ${how_to_allow}'
tests:
  - name: off until something is listed
    given: {values: {shell_mode: auto}, lists: {allowed_commands: [], shell_presets: []}}
    events: [{check: true, tool: Bash, args: {command: terraform apply}}]
  - name: listed and read-only commands pass
    given: {values: {shell_mode: auto}, lists: {allowed_commands: [npm test], shell_presets: []}}
    events:
      - {check: true, tool: Bash, args: {command: "cd app && timeout 60 npm test | tail -5"}}
      - {check: true, tool: Bash, args: {command: npm publish}, expect: ask}
      - {check: true, tool: Bash, args: {command: "echo a > b"}, expect: ask}
  - name: presets
    given: {values: {shell_mode: auto}, lists: {allowed_commands: [], shell_presets: [development]}}
    events:
      - {check: true, tool: Bash, args: {command: "python3 -m pytest && git commit -am fix"}}
      - {check: true, tool: Bash, args: {command: curl example.com}, expect: ask}
  - name: the network preset
    given: {values: {shell_mode: auto}, lists: {allowed_commands: [], shell_presets: [network]}}
    events:
      - {check: true, tool: Bash, args: {command: curl example.com}}
      - {check: true, tool: Bash, args: {command: make}, expect: ask}
  - name: full mode sets the list aside
    given: {values: {shell_mode: full}, lists: {allowed_commands: [npm]}}
    events: [{check: true, tool: Bash, args: {command: terraform apply}}]
  - name: a misspelt mode does not open the shell
    given: {values: {shell_mode: allowlist}, lists: {allowed_commands: [], shell_presets: []}}
    events: [{check: true, tool: Bash, args: {command: make}, expect: ask}]
---
id: shell.switched-off
title: The shell is switched off
description: values.shell_mode is "deny", so every shell call matches, read-only ones too.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [shell]
severity: high
when: is_call && "shell" in event.labels && values.shell_mode == "deny"
then:
  action: deny
  reason: the shell is switched off
tests:
  - name: only the shell, and only in deny mode
    given: {values: {shell_mode: deny}}
    events:
      - {check: true, tool: Bash, args: {command: ls}, expect: deny}
      - {check: true, tool: Read, args: {file_path: a}}
  - name: any other mode
    given: {values: {shell_mode: auto}}
    events: [{check: true, tool: Bash, args: {command: ls}}]
