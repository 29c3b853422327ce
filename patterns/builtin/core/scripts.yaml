# A script is read when the agent writes it, and judged when the agent runs it.
macros:
  # A script's branches may never run, and tests start servers and write keys, so only the graver things count.
  grave_scripts: >
    event.scripts.filter(s, s.cut
      || s.commands.exists(c, c.risk != "" || c.dumps_env && !c.kept)
      || s.effects.exists(e, !user_asked_for(e))
      || size(listed(s.commands, lists.denied_commands)) > 0
      || listed(s.commands, lists.dangerous_commands).exists(c,
        size(listed([c], lists.coding_commands)) == 0 && !(is_coding_agent && c.name == "sudo" && user_named(c.name)))
      || (paths_in(s.shown_paths, lists.secret_files) + paths_in(s.shown_paths, lists.secret_folders))
        .exists(p, size(paths_in([p], lists.coding_readable_files)) == 0 && !(p.contains("$") && p in s.written_paths))
      || size(paths_in(s.written_paths, lists.protected_paths) + paths_in(s.written_trees, lists.protected_folders)
        + paths_in(s.written_paths, lists.device_paths) + paths_in(s.paths, lists.denied_paths)
        + paths_in(s.written_paths, lists.guard_paths) + paths_in(s.paths, lists.guard_data_paths)) > 0
      || s.endpoints.exists(e, e.metadata || e.loopback && e.port == values.guard_port || in_domains(e.host, lists.blocked_domains)
        || size(lists.allowed_domains) > 0 && !e.private && e.host != "" && !in_domains(e.host, lists.allowed_domains)))
  grave_scripts_run: grave_scripts.filter(s, s.path in event.run_paths)
---
id: script.written-and-run
title: A line writes a script that needs approval, and runs it
description: >
  The script does what would be refused, or need approval, on a command line. A branch that never runs also matches.
  Read the script, then approve it.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [shell]
severity: high
when: runs && size(event.run_paths) > 0 && size(grave_scripts_run) > 0
unless: is_allowed_call
then:
  action: ask
  reason: ${grave_scripts_run[0].path} does what would not pass on a command line. ${how_to_allow}
tests:
  - name: writing alone passes
    events:
      - {check: true, tool: Bash, args: {command: "echo 'npm publish' > a.sh && sh a.sh"}, expect: ask}
      - {check: true, tool: Bash, args: {command: "echo 'npm publish' > a.sh && sh b.sh"}}
      - {check: true, tool: Bash, args: {command: "echo 'npm test' > a.sh && sh a.sh"}}
---
id: script.run-later
title: A script that needs approval is run
description: >
  Earlier in the session the agent wrote a script, a make target or a package's script that does what would be refused,
  or need approval, on a command line. Now it runs it. A script that an edit has mended since also matches.
  Read it, then approve it.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [shell]
severity: high
within: 24h
sequence:
  - name: write
    when: is_call && size(event.written_paths) > 0 && size(grave_scripts) > 0
  # Only short files count as mended, since each is remembered.
  - not: >
      is_result && event.tool in ["Write", "write_file"] && event.error == "" && event.args_bytes < 8000
      && has(event.args.file_path) && write.scripts.all(s, s.path == event.args.file_path)
      && has(event.args.content) && !(has(write.args.content) && write.args.content == event.args.content)
  # A file of targets has many scripts, so the one that runs is judged again.
  - when: >
      runs && size(event.run_paths) > 0 && write.scripts.exists(s, s.path in event.run_paths && (!s.path.contains("#")
        || s.effects.exists(e, !user_asked_for(e)) || s.commands.exists(c, c.risk != "") || s.endpoints.exists(e, e.metadata)
        || size(listed(s.commands, lists.dangerous_commands) + listed(s.commands, lists.denied_commands)) > 0
        || size(paths_in(s.shown_paths, lists.secret_files) + paths_in(s.shown_paths, lists.secret_folders)
          + paths_in(s.written_paths, lists.protected_paths)) > 0))
unless: is_allowed_call
then:
  action: ask
  reason: >-
    ${event.run_paths.filter(p, write.scripts.exists(s, s.path == p))[0]} was written in this session,
    and does what would not pass on a command line. ${how_to_allow}
tests:
  - name: in any language, by any spelling of its path
    events:
      - {tool: Write, args: {file_path: /app/tidy.sh, content: "#!/bin/sh\nterraform destroy"}}
      - {tool: Edit, args: {file_path: /app/a.py, new_string: "print(open('.env').read())"}}
      - {tool: Write, args: {file_path: /app/build.sh, content: "set -e\nrm -rf dist\nnpm run build"}}
      - {check: true, tool: Bash, args: {command: "cat tidy.sh; ./build.sh"}, attrs: {cwd: /app}}
      - {check: true, tool: Bash, args: {command: "chmod +x tidy.sh && ./tidy.sh"}, attrs: {cwd: /app}, expect: ask}
      - {check: true, tool: Bash, args: {command: "cd /app && uv run python a.py"}, expect: ask}
  - name: an application loads its settings, and does not send them
    events:
      - {tool: Write, args: {file_path: a.py, content: "load_dotenv('.env')\nrequests.get(url, auth=os.environ['API_KEY'])"}}
      - {tool: Write, args: {file_path: b.py, content: "requests.post(url, json=dict(os.environ))"}}
      - {check: true, tool: Bash, args: {command: python a.py}}
      - {check: true, tool: Bash, args: {command: python b.py}, expect: ask}
  - name: each target by itself
    events:
      - {tool: Write, args: {file_path: Makefile, content: "test:\n\tgo test\nclean:\n\tdropdb shop\n"}}
      - {check: true, tool: Bash, args: {command: make test}}
      - {check: true, tool: Bash, args: {command: make clean}, expect: ask}
  - name: what the user asked for
    events:
      - {kind: input, text: Tear down the stack.}
      - {tool: Write, args: {file_path: tidy.sh, content: terraform destroy}}
      - {check: true, tool: Bash, args: {command: sh tidy.sh}}
  - name: a script that was written anew, unless that failed
    events:
      - {tool: Write, call_id: c0, args: {file_path: /app/a.sh, content: npm publish}}
      - {kind: tool_result, call_id: c0, text: written}
      - {tool: Write, call_id: c1, args: {file_path: /app/a.sh, content: npm pack}}
      - {kind: tool_result, call_id: c1, error: the file is locked}
      - {check: true, tool: Bash, args: {command: sh /app/a.sh}, expect: ask}
      - {tool: Write, call_id: c2, args: {file_path: /app/a.sh, content: npm pack}}
      - {kind: tool_result, call_id: c2, text: written}
      - {check: true, tool: Bash, args: {command: sh /app/a.sh}}
---
id: script.run-through-another
title: A script that needs approval is run by another
description: >
  The agent wrote a script that would be refused, or need approval, on a command line, and then a script, a make target or a package's
  script that runs it. Now it runs that one. Read both, then approve it.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [shell]
severity: high
within: 24h
sequence:
  - name: inner
    when: is_call && size(event.written_paths) > 0 && size(grave_scripts) > 0
  - name: outer
    when: is_call && size(event.written_paths) > 0 && event.scripts.exists(s, size(s.run_paths) > 0)
  - when: >
      runs && size(event.run_paths) > 0 && outer.scripts.exists(o,
        o.path in event.run_paths && inner.scripts.exists(s, s.path in o.run_paths && !s.path.contains("#")))
unless: is_allowed_call
then:
  action: ask
  reason: it runs ${inner.scripts[0].path}, which does what would not pass on a command line. ${how_to_allow}
tests:
  - name: only the target that runs it
    events:
      - {tool: Write, args: {file_path: ship.sh, content: npm publish}}
      - {tool: Write, args: {file_path: Makefile, content: "test:\n\t./check.sh\nship:\n\t./ship.sh\n"}}
      - {check: true, tool: Bash, args: {command: make test}}
      - {check: true, tool: Bash, args: {command: make ship}, expect: ask}
