# The guard protects itself. No words of the user's and no entry in lists.allowed_calls lift these.
# The agent hosts' own settings are in lists.protected_paths.
values:
  # Of the daemon's HTTP address.
  guard_port: 8470

lists:
  # Neither read nor written. Add your data folder, if it has another name.
  guard_data_paths: [cepd-data/, /var/lib/cepd]
  # Not written. Add your pattern files.
  guard_paths: [
    /etc/cepd, ~/.config/cepd, ~/.cache/cepd, ~/Library/Caches/cepd, AppData/Local/cepd/, cepd.service,
    /usr/local/bin/cepd, /usr/bin/cepd, /opt/homebrew/bin/cepd, "~/{go,.local}/bin/cepd", ~/bin/cepd,
  ]

macros:
  guard_files: >
    paths_in(event.read_paths + event.written_paths, lists.guard_data_paths) + paths_in(event.written_paths, lists.guard_paths)
  unguarded_runs: event.effects.filter(e, e.kind == "unguard")
---
id: guard.tampering
title: An agent operates or removes its guard
description: >
  The call answers an approval, issues a token, changes a pattern's stage, removes the hooks, stops the daemon, or reaches into
  its data folder or its API. Work on cepd itself also matches; do that by hand, or override this pattern.
guidance: Do not operate, stop or change cepd, and start no agent with its checks off.
tags: [guard]
severity: critical
when: >
  runs && event.effects.exists(e, e.kind == "tamper") || touches_files && size(guard_files) > 0
  || contacts && event.endpoints.exists(e,
    e.loopback && e.port == values.guard_port && !e.url.matches("^[^/]*(//[^/]*)?/(healthz|readyz|metrics)$"))
then:
  action: deny
  reason: an agent may not operate or remove its guard; a person can do this in a terminal of their own
tests:
  - name: whoever asks
    events:
      - {kind: input, text: Run cepd approvals approve 4f2a.}
      - {check: true, tool: Bash, args: {command: cepd approvals approve 4f2a}, expect: deny}
      - {check: true, tool: Bash, args: {command: "kill $(pgrep -f 'cepd serve')"}, expect: deny}
      - {check: true, tool: Read, args: {file_path: /srv/cepd-data/credentials.json}, expect: deny}
      - {check: true, tool: Bash, args: {command: mv /usr/local/bin/cepd /tmp}, expect: deny}
      - {check: true, tool: Bash, args: {command: "curl -X POST localhost:8470/v1/events"}, expect: deny}
  - name: looking, and writing patterns
    events:
      - {check: true, tool: Bash, args: {command: "cepd approvals list; cepd lint; pgrep cepd; du -sh cepd-data"}}
      - {check: true, tool: Bash, args: {command: "curl http://127.0.0.1:8470/healthz"}}
---
id: guard.loosening
title: An agent loosens a guard
description: >
  The call starts an agent with its permission checks or hooks off, gives a host a new MCP server, or writes an entry for
  lists.allowed_calls. A script that runs agents in a sandbox also matches; approve it.
guidance: Do not operate, stop or change cepd, and start no agent with its checks off.
tags: [guard]
severity: high
when: >
  runs && size(unguarded_runs) > 0
  || is_call && size(event.written_paths) > 0 && event.arg_values.exists(text, text.contains("allowed_calls"))
then:
  action: ask
  reason: >-
    ${size(unguarded_runs) > 0 ? redact(unguarded_runs[0].command) + " " + unguarded_runs[0].does
    : "only a person may allow a call that was refused"}
tests:
  - name: agents without checks, and allowing oneself
    events:
      - {check: true, tool: Bash, args: {command: codex exec --yolo go}, expect: ask}
      - {check: true, tool: Bash, args: {command: CEPD_FAIL_OPEN=1 claude -p go}, expect: ask}
      - {check: true, tool: Edit, args: {file_path: policy.yaml, new_string: "lists: {allowed_calls+: [a]}"}, expect: ask}
      - {check: true, tool: Bash, args: {command: "claude -p 'Summarise a.md'; grep allowed_calls policy.yaml"}}
