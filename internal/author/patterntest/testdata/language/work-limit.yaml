id: endless
when: event.tool == "spin" && lists.range(150000).all(a, lists.range(150000).all(b, a + b >= 0))
then: {action: ask}
tests:
  - name: a loop stops working once it is over the limit, and the check is denied
    events: [{tool: spin, check: true, expect: deny}, {tool: rest, check: true}]
