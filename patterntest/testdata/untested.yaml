id: searches
when: event.kind == "tool_call" && event.tool == "search"
