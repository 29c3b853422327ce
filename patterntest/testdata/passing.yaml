id: no-discounts
when: event.kind == "tool_call" && event.tool == "discount"
then: {action: deny}
tests:
  - {name: a discount, events: [{tool: discount, expect: deny}]}
  - {name: a search, events: [{tool: search}]}
