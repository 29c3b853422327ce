# What the rest of the pack shares.

# The action of a pattern that names none.
actions: {info: log, low: log, medium: warn, high: deny, critical: terminate}

lists:
  # Your own domains, each with its subdomains. What goes there has not left.
  internal_domains: []
  # The agents that work in a developer's shell. builtin:coding treats every agent as one.
  coding_agents: [claude-code, codex, gemini]
  # Yours to set: single calls that pass the patterns for the shell, code, files and the network. A refusal gives the entry.
  allowed_calls: []

macros:
  # A result inherits its call's tool, arguments and labels, so conditions name the kind.
  is_call: event.kind == "tool_call"
  is_result: event.kind == "tool_result"
  is_coding_agent: event.agent in lists.coding_agents
  is_allowed_call: size(lists.allowed_calls) > 0 && event.fingerprint in lists.allowed_calls
  # The line is a whole YAML document, so it can be appended to any pattern file.
  how_to_allow: >
    'To allow this call, a person adds this line to a pattern file: --- {lists: {allowed_calls+: ["' + event.fingerprint + '"]}}'
  # A reason goes on with the value and two closing braces.
  how_to_raise: >
    "To double the limit, a person sets it with this line in a pattern file: --- {values:"
  sends: is_call && "external" in event.labels
