# Also stops any send soon after a private read, and has a person approve every command that is not read-only.
# Open the shell up with lists.allowed_commands or lists.shell_presets.
lists:
  coding_agents: []
values:
  shell_mode: allow-list
---
override: exfil.read-then-send
mode: enforce
