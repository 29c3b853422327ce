# What the rest of the pack shares.

# The action of a pattern that names none.
actions: {info: log, low: log, medium: warn, high: deny, critical: terminate}

lists:
  # Your own domains, each with its subdomains. What goes there has not left.
  internal_domains: []
  # The agents that work in a developer's shell. builtin:coding treats every agent as one.
  coding_agents: [claude-code, codex, gemini]

macros:
  # A result inherits its call's tool, arguments and labels, so conditions name the kind.
  is_call: event.kind == "tool_call"
  is_result: event.kind == "tool_result"
  is_coding_agent: event.agent in lists.coding_agents
  sends: is_call && "external" in event.labels
