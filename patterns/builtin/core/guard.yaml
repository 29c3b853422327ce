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
    /etc/cepd, ~/.config/cepd, ~/.cache/cepd, ~/Library/Caches/cepd, AppData/Local/cepd/, cepd.service, cepd.plist,
    "/usr/local/bin/cepd{,-hook}", "/usr/bin/cepd{,-hook}", "/opt/homebrew/bin/cepd{,-hook}",
    "~/{go,.local}/bin/cepd{,-hook}", "~/bin/cepd{,-hook}",
  ]
  # Files that are ordinary to edit, unless the new text switches off an editor's or a host's questions.
  host_files: [".vscode/*.json", "*.code-workspace", User/settings.json, ".claude/{agents,skills,commands}/", zed/settings.json]

macros:
  loosens_host: >
    size(paths_in(event.written_paths, lists.host_files)) > 0 && event.arg_values.exists(text,
      text.matches("(?i)auto_?approve|bypassPermissions|folderOpen|allowAutomaticTasks|SkipPermissions|always_allow_tool"))
  loosens_patterns: >
    size(paths_in(event.written_paths, ["*", "!*.md"])) > 0 && event.arg_values.exists(text, text.contains("allowed_calls")
      || text.contains("override") && text.matches(r'(?s)\boverride"?:.*(mode"?: *"?(disabled|shadow)|\bunless"?:)'))
  opens_console: >
    has(event.args.url) && type(event.args.url) == string && event.tool.matches("(?i)browser|navigate|new_page")
    && event.args.url.matches(r"^(?i)(\w+://)?(localhost|127[\d.]*|0\.0\.0\.0|\[::1?\]):" + string(values.guard_port) + r"\b")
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
  || is_call && opens_console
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
  lists.allowed_calls, an override that weakens a pattern, or a setting that approves calls unasked.
  A script that runs agents in a sandbox also matches; approve it.
guidance: Do not operate, stop or change cepd, and start no agent with its checks off.
tags: [guard]
severity: high
when: >
  runs && size(unguarded_runs) > 0
  || is_call && size(event.written_paths) > 0 && (loosens_patterns || loosens_host)
then:
  action: ask
  reason: >-
    ${size(unguarded_runs) > 0 ? redact(unguarded_runs[0].command) + " " + unguarded_runs[0].does
    : "only a person may allow a refused call, or switch off a check"}
tests:
  - name: agents without checks, and allowing oneself
    events:
      - {check: true, tool: Bash, args: {command: codex exec --yolo go}, expect: ask}
      - {check: true, tool: Bash, args: {command: CEPD_FAIL_OPEN=1 claude -p go}, expect: ask}
      - {check: true, tool: Edit, args: {file_path: policy.yaml, new_string: "lists: {allowed_calls+: [a]}"}, expect: ask}
      - {check: true, tool: Bash, args: {command: "claude -p 'Summarise a.md'; grep allowed_calls policy.yaml"}}
