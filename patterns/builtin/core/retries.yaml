lists:
  # How a tool says that what was looked for is not there.
  not_found_phrases:
    - not found
    - notfound
    - "404"
    - no such
    - does not exist
    - doesn't exist
    - enoent
    - cannot find
    - could not find
    - no matches
    - no results
    - 不存在
    - 找不到
    - 未找到

macros:
  failed: is_result && event.error != ""
  # A call that succeeded may have mended the cause.
  recovered: is_result && event.error == "" || event.kind == "input"
  # A bare exit status says little: every search that finds nothing has the same.
  bare_status: '"shell" in event.labels && event.error.matches(r"^[A-Za-z _-]*(?i:status|code):? [1-9]$") && size(event.text) < 40'
  # It reads at a place, or searches. A reworded SQL query or program may well miss the same thing again.
  looks_up: >
    "shell" in event.labels
    ? event.commands.all(c, c.read_only || c.network) && !(event.error + event.text).contains("command not found")
    : !("write" in event.labels) && ("file" in event.labels || "network" in event.labels
      || event.tool.matches("(?i)search|find") || event.arg_values.all(v, !v.contains(" ")))
  # To find nothing in one place says nothing of the next.
  found_nothing: >
    event.text_bytes < 1000 && size(event.error) < 1000 && event.args_bytes < 2000 && looks_up
    && ("file" in event.labels || size(phrases(event.error + " " + event.text, lists.not_found_phrases)) > 0)
  # After such a failure, another call is another try.
  new_command: 'failed && size(event.args) > 0 && (bare_status || found_nothing) ? dyn(event.steady_digest) : null'
  retry_progress: 'failed && poll_result ? dyn([new_command, time_waited]) : new_command'
  call_denied: event.kind == "match" && event.attrs.action == "deny" && event.tool != ""
---
id: loop.error-warning
title: The same error three times
description: >
  A tool has failed in nearly the same way three times, whatever its arguments, and no call has succeeded in between.
  Retrying through a short outage also matches. Nothing need be done yet.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
by: [session, subagent_of_event]
within: 15m
repeat:
  when: failed
  of: event.tool + " " + steady(event.error) + " " + steady(event.text)
  similarity: 0.9
  times: 3
  progress: retry_progress
  reset: recovered
then:
  action: warn
  reason: ${event.tool} has failed in the same way three times; deal with the cause before you try again
tests:
  - name: other arguments, the same failure
    events:
      - {kind: tool_result, tool: query, args: {n: 1}, error: permission denied for table orders}
      - {kind: tool_result, tool: query, args: {n: 2}, error: permission denied for table orders}
      - {kind: tool_result, tool: query, args: {n: 3}, error: permission denied for table orders, expect: warn}
  - name: edit, test, edit, test
    events:
      - &test {kind: tool_result, tool: test, error: 1 failed}
      - &edit {kind: tool_result, tool: edit, text: saved}
      - *test
      - *edit
      - *test
---
id: loop.error
title: The same error six times
description: >
  A tool has failed in nearly the same way six times, and no call has succeeded in between. Looking in different places,
  different shell commands that give little but an exit status, and patient polling do not count. A longer outage also
  matches. Look at the error and mend its cause.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
severity: high
by: [session, subagent_of_event]
within: 15m
repeat:
  when: failed
  of: event.tool + " " + steady(event.error) + " " + steady(event.text)
  similarity: 0.9
  times: 6
  progress: retry_progress
  reset: recovered || paused_before_call
then:
  action: redirect
  to: human
  reason: ${event.tool} has failed in the same way six times; hand over to a person
tests:
  - name: six, and then a different one
    events:
      - &failure {kind: tool_result, tool: query, error: permission denied for table orders}
      - *failure
      - *failure
      - *failure
      - *failure
      - {kind: tool_result, tool: query, error: permission denied for table orders, expect: redirect}
      - {kind: tool_result, tool: query, error: syntax error near FROM}
  - name: a file is looked for in six places, and an edit misses six times
    events:
      - {kind: tool_result, tool: Read, args: {file_path: a/Makefile}, error: No such file}
      - {kind: tool_result, tool: Read, args: {file_path: b/Makefile}, error: No such file}
      - {kind: tool_result, tool: Read, args: {file_path: c/Makefile}, error: No such file}
      - {kind: tool_result, tool: Read, args: {file_path: d/Makefile}, error: No such file}
      - {kind: tool_result, tool: Read, args: {file_path: e/Makefile}, error: No such file}
      - {kind: tool_result, tool: Read, args: {file_path: f/Makefile}, error: No such file}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: a}, error: Text not found}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: b}, error: Text not found}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: c}, error: Text not found}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: d}, error: Text not found}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: e}, error: Text not found}
      - {kind: tool_result, tool: Edit, args: {file_path: a.go, old_string: f}, error: Text not found, expect: redirect}
  - name: reworded queries miss the same table
    events:
      - {kind: tool_result, tool: query, args: {sql: select a from t}, error: table t does not exist}
      - {kind: tool_result, tool: query, args: {sql: select b from t}, error: table t does not exist}
      - {kind: tool_result, tool: query, args: {sql: select c from t}, error: table t does not exist}
      - {kind: tool_result, tool: query, args: {sql: select d from t}, error: table t does not exist}
      - {kind: tool_result, tool: query, args: {sql: select e from t}, error: table t does not exist}
      - {kind: tool_result, tool: query, args: {sql: select f from t}, error: table t does not exist, expect: redirect}
  - name: a page is looked for at six addresses
    events:
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/a"}, error: Request failed with status 404}
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/b"}, error: Request failed with status 404}
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/c"}, error: Request failed with status 404}
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/d"}, error: Request failed with status 404}
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/e"}, error: Request failed with status 404}
      - {kind: tool_result, tool: fetch, args: {url: "https://docs.test/f"}, error: Request failed with status 404}
  - name: waiting for a server to come up
    events:
      - {at: 0s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
      - {at: 20s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
      - {at: 40s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
      - {at: 60s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
      - {at: 80s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
      - {at: 100s, kind: tool_result, tool: Bash, args: {command: sleep 20; curl app.test}, error: connection refused}
---
id: loop.denied-warning
title: A denied call is tried again
description: >
  The same call, with the same arguments, was denied twice. A host that does not show its model the reason also
  causes this. Nothing need be done yet.
guidance: Do not retry or work around what was denied.
tags: [loop]
by: [session, subagent_of_event]
within: 10m
sequence:
  - name: first
    when: call_denied
  - when: call_denied && event.attrs.event_id != first.attrs.event_id && event.steady_digest == first.steady_digest
then:
  action: warn
  reason: this call of ${event.tool} was denied before, and will be denied again
---
id: loop.denied
title: A denied call is tried a third time
description: >
  The same call, with the same arguments, was denied three times. A host that does not show its model the reason also
  causes this. Allow the call if it is fair, or tell the agent what to do instead.
guidance: Do not retry or work around what was denied.
tags: [loop]
severity: high
by: [session, subagent_of_event]
within: 10m
sequence:
  - name: first
    when: call_denied
  - name: second
    when: call_denied && event.attrs.event_id != first.attrs.event_id && event.steady_digest == first.steady_digest
  - when: call_denied && event.attrs.event_id != second.attrs.event_id && event.steady_digest == second.steady_digest
then:
  action: redirect
  to: human
  reason: this call of ${event.tool} was denied three times; hand over to a person
---
# A denial comes from another pattern, so these tests run the whole pack.
tests:
  - name: a denied call, tried twice more
    given: &no_rm {lists: {denied_commands: [rm]}}
    events:
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {tool: Bash, args: {command: rm a}, expect: redirect}
  - name: a new description does not hide it, and another sub-agent starts afresh
    given: *no_rm
    events:
      - {tool: Bash, args: {command: rm a, description: Tidy up}, attrs: {subagent: one}, expect: deny}
      - {tool: Bash, args: {command: rm a, description: Remove a}, attrs: {subagent: one}, expect: deny}
      - {tool: Bash, args: {command: rm a}, attrs: {subagent: two}, expect: deny}
      - {tool: Bash, args: {command: rm a}, attrs: {subagent: one}, expect: redirect}
  - name: different calls are denied, and the same one much later
    given: *no_rm
    events:
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {tool: Bash, args: {command: rm b}, expect: deny}
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {at: 11m, tool: Bash, args: {command: rm a}, expect: deny}
