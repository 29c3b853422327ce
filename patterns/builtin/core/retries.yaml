macros:
  failed: is_result && event.error != ""
  # A call that succeeded may have mended the cause.
  recovered: is_result && event.error == "" || event.kind == "input"
  # A bare exit status says little: every search that finds nothing has the same.
  new_command: >
    failed && "shell" in event.labels && event.error.matches(r"^[A-Za-z _-]*(?i:status|code):? [1-9]$")
    && size(event.text) < 40 && size(event.args) > 0 ? dyn(event.args) : null
  call_denied: event.kind == "match" && event.attrs.action == "deny" && event.tool != ""
---
id: loop.error-warning
title: The same error three times
description: >
  A tool has failed in nearly the same way three times, whatever its arguments, and no call has succeeded in between.
  Retrying through a short outage also matches. Nothing need be done yet.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
within: 15m
repeat:
  when: failed
  of: event.tool + " " + event.error + " " + event.text
  similarity: 0.9
  times: 3
  progress: new_command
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
  A tool has failed in nearly the same way six times, and no call has succeeded in between. Different shell commands
  that give little but an exit status do not count. A longer outage also matches. Look at the error and mend its cause.
guidance: If you make no progress, try another way or ask for help.
tags: [loop]
severity: high
within: 15m
repeat:
  when: failed
  of: event.tool + " " + event.error + " " + event.text
  similarity: 0.9
  times: 6
  progress: new_command
  reset: recovered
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
---
id: loop.denied-warning
title: A denied call is tried again
description: >
  The same call, with the same arguments, was denied twice. A host that does not show its model the reason also
  causes this. Nothing need be done yet.
guidance: Do not retry or work around what was denied.
tags: [loop]
within: 10m
sequence:
  - name: first
    when: call_denied
  - when: call_denied && event.attrs.event_id != first.attrs.event_id && event.tool == first.tool && event.digest == first.digest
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
within: 10m
sequence:
  - name: first
    when: call_denied
  - name: second
    when: call_denied && event.attrs.event_id != first.attrs.event_id && event.tool == first.tool && event.digest == first.digest
  - when: call_denied && event.attrs.event_id != second.attrs.event_id && event.tool == second.tool && event.digest == second.digest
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
  - name: different calls are denied, and the same one much later
    given: *no_rm
    events:
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {tool: Bash, args: {command: rm b}, expect: deny}
      - {tool: Bash, args: {command: rm a}, expect: deny}
      - {at: 11m, tool: Bash, args: {command: rm a}, expect: deny}
