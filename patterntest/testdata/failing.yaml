tests:
  - {name: right, events: [{tool: discount, expect: deny}]}
  - {name: wrong, events: [{tool: discount, expect: ask}]}
