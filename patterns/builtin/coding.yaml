# Treats every agent as one that works in a developer's shell, whatever lists.coding_agents says.
macros:
  is_coding_agent: "true"
