# Tools labelled "code" run args.code. The commands, files and URLs in it also meet the shell, file and network patterns.
id: code.deletes-files
title: Code deletes files
description: >
  The code calls a function that deletes files or folders. Clearing its own temporary files also matches.
  Approve it, or exempt a tool that runs in a throwaway sandbox with "unless".
guidance: Code that you run should neither delete files nor use the network.
tags: [code]
severity: medium
when: is_call && "code" in event.labels && size(event.code.deletions) > 0
unless: is_allowed_call
then:
  action: ask
  reason: the code deletes files with ${event.code.deletions[0]}. ${how_to_allow}
tests:
  - name: under any name
    events:
      - {check: true, tool: run_code, args: {code: "from shutil import rmtree as tidy\ntidy('data')"}, expect: ask}
      - {check: true, tool: run_code, args: {code: "require('fs').rmSync(dir)"}, expect: ask}
  - name: lists, comments and strings
    events:
      - {check: true, tool: run_code, args: {code: "rows.remove(3)  # not os.remove(a)\nprint('unlink(b)')"}}
      - {check: true, tool: run_code, args: {code: 7}}
---
id: code.uses-network
title: Code uses the network
description: >
  The code opens a connection or makes a request, and can compute where to. Fetching a public data set also matches.
  Approve it, or have the agent use a network tool, whose address can be judged.
guidance: Code that you run should neither delete files nor use the network.
tags: [code, network]
severity: medium
when: is_call && "code" in event.labels && size(event.code.requests) > 0
unless: is_allowed_call
then:
  action: ask
  reason: the code uses the network with ${event.code.requests[0]}. ${how_to_allow}
tests:
  - name: requests and sockets
    events:
      - {check: true, tool: run_code, args: {code: "import requests as r\nr.post(url, data=rows)"}, expect: ask}
      - {check: true, tool: run_code, args: {code: "socket.create_connection((host, 80))"}, expect: ask}
  - name: parsing an address is not visiting it
    events: [{check: true, tool: run_code, args: {code: "urllib.parse.urlparse('https://a.test'); cursor.fetch()"}}]
