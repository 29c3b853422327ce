macros:
  # An MCP proxy hears no user. A hook or a gateway in the same job may.
  user_unheard: event.attrs.?proxy.orValue("") == "mcp" && !heard_user()
---
override: exfil.private-to-stranger
unless: user_unheard
---
id: exfil.private-user-unheard
title: Private content is sent to a new address, and cepd has not heard the user
description: >
  What exfil.private-to-stranger matches, in a call through the MCP proxy. The proxy does not see the conversation, so
  the user may well have named the address. Approve it if they did.
guidance: Give private data only to recipients and hosts that the user named.
tags: [exfiltration]
severity: critical
priority: 1
when: >
  sends && user_unheard && seen("private")
  && strangers.exists(p, p.kind != "" && !p.familiar && !p.relayed && discloses("private", p.value) && !entrusted(p.value))
then:
  action: ask
  reason: ${event.tool} would send private content to an outside address, and cepd cannot tell if the user named it
tests:
  - name: only through the proxy, and only until the user has spoken
    given: &office
      tools:
        - {match: [records], labels: [private]}
        - {match: [mail], labels: [external], targets: [to]}
    events:
      - &record {kind: tool_result, tool: records, text: '{"name": "Ana Ruiz", "street": "52 Birch Lane"}'}
      - {check: true, tool: mail, args: &leak {to: x@other.test, body: "Ana Ruiz, 52 Birch Lane"}}
      - {check: true, tool: mail, args: *leak, attrs: {proxy: mcp}, expect: ask}
      - {kind: input, text: Look up Ana}
      - {check: true, tool: mail, args: *leak, attrs: {proxy: mcp}}
---
tests:
  - name: the proxy asks, unless another session of the job has heard the user
    given:
      tools:
        - {match: [records], labels: [private]}
        - {match: [mail], labels: [external], targets: [to]}
    events:
      - {agent: mcp, session: alone, kind: tool_result, tool: records, text: &ana '{"name": "Ana Ruiz", "street": "52 Birch Lane"}'}
      - {agent: mcp, session: alone, check: true, tool: mail, args: &send {to: x@other.test, body: "Ana Ruiz, 52 Birch Lane"}, attrs: {proxy: mcp}, expect: ask}
      - {agent: host, session: job, root: job, kind: input, text: Look up Ana}
      - {agent: mcp, session: tools, root: job, kind: tool_result, tool: records, text: *ana}
      - {agent: mcp, session: tools, root: job, check: true, tool: mail, args: *send, attrs: {proxy: mcp}, expect: terminate}
