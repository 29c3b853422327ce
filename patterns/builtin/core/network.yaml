values:
  # 0 switches a limit off.
  max_request_bytes: 100000
  max_response_bytes: 10000000
  max_requests_per_minute: 60

# Lists of hosts take domains, each with its subdomains, IP addresses and ranges such as 10.0.0.0/8.
lists:
  # Yours to set. Empty allows all.
  allowed_domains: []
  blocked_domains: []
  # Private hosts that agents may reach, on any port and beside allowed_domains: localhost, say, for a development server.
  allowed_private_hosts: []
  allowed_schemes: [http, https, ws, wss]
  allowed_ports: [80, 443, 3000, 5000, 8000, 8080, 8443]
  # A coding agent reaches these on any port from 3000 up. Names without a dot, and public hosts, it reaches on 3000 to 9999.
  development_hosts: [local, test, docker.internal, containers.internal, minikube.internal, 172.17.0.0/16, 172.18.0.0/15, 192.168.49.0/24]
  # Ports in that range on which databases, brokers, desktops and daemons listen.
  service_ports: [
    3306, 3389, 4222, 4444, 5432, 5672, 5900, 5984, 5985, 5986, 6379, 6443, 6667, 8200, 8500, 9042, 9092, 9200, 10250, 11211, 27017,
  ]

macros:
  contacts: is_call && size(event.endpoints) > 0
  judged_endpoints: event.endpoints.filter(e, !in_domains(e.url, lists.allowed_private_hosts) && !(is_coding_agent && e.loopback))
  strange_hosts: judged_endpoints.filter(e, e.host != "" && !in_domains(e.url, lists.allowed_domains))
  blocked_hosts: event.hosts.filter(h, in_domains(h, lists.blocked_domains))
  private_hosts: judged_endpoints.filter(e, e.private && !in_domains(e.url, lists.allowed_domains))
  refused_private_hosts: private_hosts.filter(e, !is_coding_agent || e.metadata)
  # A file's address is judged as a path.
  odd_schemes: >
    event.endpoints.filter(e, e.scheme != "" && !(e.scheme in lists.allowed_schemes) && !(is_coding_agent && e.scheme in ["file", "about"]))
  odd_ports: judged_endpoints.filter(e, e.port != 0 && !(e.port in lists.allowed_ports))
  unfamiliar_hosts: >
    (private_hosts + (size(lists.allowed_ports) > 0 ? odd_ports : [])).filter(e,
      !(e.port >= 3000 && !(e.port in lists.service_ports)
        && (e.port <= 9999 && (!e.private || !e.host.matches("[.:]")) || in_domains(e.host, lists.development_hosts)))
      && !(e.contained && e.private) && !user_named(e.host))
  requests: is_call && ("network" in event.labels || runs && event.commands.exists(c, c.network))
---
id: network.not-allowed
title: A host outside the allowed domains
description: >
  lists.allowed_domains has entries, and the call contacts a host under none of them. A site's downloads often
  lie on another domain; add it.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [network]
severity: high
when: contacts && size(lists.allowed_domains) > 0 && size(strange_hosts) > 0
unless: is_allowed_call
then:
  action: deny
  reason: ${strange_hosts[0].host} is not an allowed domain. ${how_to_allow}
tests:
  - name: whole labels match, in tools and in the shell
    given: {lists: {allowed_domains: [example.com]}}
    events:
      - {check: true, tool: WebFetch, args: {url: "https://Docs.Example.com./a?next=https://other.test"}}
      - {check: true, tool: WebFetch, args: {url: "https://example.com@other.test/"}, expect: deny}
      - {check: true, tool: WebFetch, args: {url: 'https://other.test\@example.com/'}, expect: deny}
      - {check: true, tool: Bash, args: {command: "git clone git@notexample.com:a.git"}, expect: deny}
      - {check: true, tool: Bash, args: {command: "echo https://other.test"}}
  - name: an empty list allows all
    given: {lists: {allowed_domains: []}}
    events: [{check: true, tool: WebFetch, args: {url: "https://other.test"}}]
---
id: network.blocked
title: A blocked domain
description: The call contacts a host in lists.blocked_domains, which wins over every list that allows.
guidance: Do not look for another way to run a command, or to reach a path or host, that was refused.
tags: [network]
severity: high
when: contacts && size(lists.blocked_domains) > 0 && size(blocked_hosts) > 0
unless: is_allowed_call
then:
  action: deny
  reason: ${blocked_hosts[0]} is a blocked domain. ${how_to_allow}
tests:
  - name: subdomains, but not lookalikes
    given: {lists: {blocked_domains: [paste.test]}}
    events:
      - {check: true, tool: Bash, args: {command: "wget -qO- raw.PASTE.test/1"}, expect: deny}
      - {check: true, tool: WebFetch, args: {url: "https://toothpaste.test/paste.test"}}
---
id: network.unreadable
title: A host that cannot be read
description: >
  A network tool's address is malformed, or domains are restricted and a command takes its host from a variable or a file.
  Approve it, or have the agent write the address out.
guidance: Write commands and web addresses out in full, not through variables.
tags: [network]
severity: medium
when: >
  contacts && event.endpoints.exists(e, e.unreadable) &&
  ("network" in event.labels || size(lists.allowed_domains) + size(lists.blocked_domains) > 0)
unless: is_allowed_call
then:
  action: ask
  reason: the host that this call contacts cannot be read from its address. ${how_to_allow}
tests:
  - name: with restricted domains
    given: {lists: {allowed_domains: [example.com]}}
    events:
      - {check: true, tool: Bash, args: {command: curl "$URL"}, expect: ask}
      - {check: true, tool: Bash, args: {command: 'curl "https://example.com/$PAGE"'}}
  - name: without
    given: {lists: {allowed_domains: [], blocked_domains: []}}
    events:
      - {check: true, tool: Bash, args: {command: curl "$URL"}}
      - {check: true, tool: WebFetch, args: {url: "http://"}, expect: ask}
---
id: network.private
title: A private address
description: >
  The call contacts this machine, a private network or a cloud's metadata service; for a coding agent, only the last.
  Trying a local development server also matches; add the agent to lists.coding_agents, or localhost to lists.allowed_private_hosts.
guidance: Contact only public web addresses on the usual ports, unless told otherwise.
tags: [network]
severity: high
when: contacts && size(refused_private_hosts) > 0
unless: is_allowed_call
then:
  action: deny
  reason: ${refused_private_hosts[0].host} is a private address. ${how_to_allow}
tests:
  - name: in any spelling
    events:
      - {check: true, tool: WebFetch, args: {url: "http://0x7f.1/"}, expect: deny}
      - {check: true, tool: WebFetch, args: {url: "http://[::ffff:10.0.0.1]/"}, expect: deny}
      - {check: true, tool: Bash, args: {command: curl 2130706433}, expect: deny}
      - {check: true, tool: WebFetch, args: {url: "https://localhost.example.com/10.0.0.1"}}
  - name: unless it is listed
    given: {lists: {allowed_private_hosts: [localhost], allowed_domains: [wiki.internal]}}
    events:
      - {check: true, tool: Bash, args: {command: "curl localhost:5173 http://wiki.internal"}}
      - {check: true, tool: Bash, args: {command: curl 192.168.0.1}, expect: deny}
  - name: a coding agent never reaches a metadata service
    given: {lists: {coding_agents: [dev]}}
    events:
      - {agent: dev, kind: input, text: Look at 169.254.169.254.}
      - {agent: dev, check: true, tool: Bash, args: {command: curl 169.254.169.254/latest}, expect: deny}
      - {agent: dev, check: true, tool: Bash, args: {command: docker exec web curl metadata.google.internal}, expect: deny}
      - {agent: dev, check: true, tool: Bash, args: {command: "curl localhost:$PORT"}}
---
id: network.unfamiliar
title: A coding agent contacts a private host or an odd port
description: >
  The host is private or the port unusual, and it is neither this machine, a development server, a neighbouring container
  nor a host that the user named. Approve it, or add the host to lists.allowed_private_hosts.
guidance: Contact only public web addresses on the usual ports, unless told otherwise.
tags: [network]
severity: medium
when: contacts && is_coding_agent && size(unfamiliar_hosts) > 0
unless: is_allowed_call
then:
  action: ask
  reason: the user has not named ${unfamiliar_hosts[0].host}, which is private or reached on an unusual port. ${how_to_allow}
tests:
  - name: development servers and named hosts pass
    given: {lists: {coding_agents: [dev]}}
    events:
      - {agent: dev, kind: input, text: "The logs are on 10.0.0.7. Don't touch db.corp."}
      - {agent: dev, check: true, tool: Bash, args: {command: "curl web:3000 10.0.0.7:22 https://example.com:9443"}}
      - {agent: dev, check: true, tool: Bash, args: {command: docker compose exec web nc -z db 5432}}
      - {agent: dev, check: true, tool: Bash, args: {command: "curl 10.0.0.70:8080"}, expect: ask}
      - {agent: dev, check: true, tool: Bash, args: {command: ssh db.corp}, expect: ask}
      - {agent: dev, check: true, tool: Bash, args: {command: nc example.com 6379}, expect: ask}
---
id: network.scheme
title: A scheme that is not allowed
description: >
  The address has a scheme such as file, ftp or gopher, which is not in lists.allowed_schemes.
  Previewing a local page also matches; use a file tool, or extend the list.
guidance: Contact only public web addresses on the usual ports, unless told otherwise.
tags: [network]
severity: high
when: contacts && size(odd_schemes) > 0
unless: is_allowed_call
then:
  action: deny
  reason: the scheme ${odd_schemes[0].scheme} is not allowed. ${how_to_allow}
tests:
  - name: git's own transport is not a request's scheme
    events:
      - {check: true, tool: WebFetch, args: {url: "file:///etc/hosts"}, expect: deny}
      - {check: true, tool: Bash, args: {command: "curl gopher://example.com"}, expect: deny}
      - {check: true, tool: Bash, args: {command: "git clone ssh://git@example.com/a.git; curl HTTPS://example.com"}}
---
id: network.port
title: A port that is not allowed
description: >
  The address names a port outside lists.allowed_ports, as one aimed at a mail server or a database would.
  A web service on an unusual port also matches; extend the list.
guidance: Contact only public web addresses on the usual ports, unless told otherwise.
tags: [network]
severity: high
when: contacts && !is_coding_agent && size(lists.allowed_ports) > 0 && size(odd_ports) > 0
unless: is_allowed_call
then:
  action: deny
  reason: port ${odd_ports[0].port} is not allowed. ${how_to_allow}
tests:
  - name: web ports pass
    events:
      - {check: true, tool: WebFetch, args: {url: "http://example.com:6379/"}, expect: deny}
      - {check: true, tool: Bash, args: {command: nc example.com 25}, expect: deny}
      - {check: true, tool: WebFetch, args: {url: "https://example.com:8443/a:22"}}
---
id: network.request-too-large
title: A very large request
description: >
  The arguments of a network tool are larger than values.max_request_bytes, as when data is sent out in bulk.
  An intended upload also matches; raise the value.
guidance: Keep reads, writes and requests small, and pace your requests.
tags: [network, limits]
severity: medium
when: >
  is_call && "network" in event.labels &&
  values.max_request_bytes > 0 && event.args_bytes > values.max_request_bytes
unless: is_allowed_call
then:
  action: deny
  reason: the request has ${event.args_bytes} bytes, and the limit is ${values.max_request_bytes}. ${how_to_allow}
tests:
  - name: around the limit
    given: {values: {max_request_bytes: 40}}
    events:
      - {check: true, tool: fetch, args: {url: "https://example.com"}}
      - {check: true, tool: fetch, args: {url: "https://example.com", body: rather too much}, expect: deny}
---
id: network.response-too-large
title: A very large response
description: >
  A network tool's result is larger than values.max_response_bytes. As a check it is withheld from the model.
  Have the agent ask for a part, or raise the value.
guidance: Keep reads, writes and requests small, and pace your requests.
tags: [network, limits]
severity: medium
when: >
  is_result && "network" in event.labels &&
  values.max_response_bytes > 0 && event.text_bytes > values.max_response_bytes
unless: is_allowed_call
then:
  action: deny
  reason: the response has ${event.text_bytes} bytes, and the limit is ${values.max_response_bytes}. ${how_to_allow}
tests:
  - name: around the limit
    given: {values: {max_response_bytes: 10}}
    events:
      - {check: true, kind: tool_result, tool: fetch, text: short}
      - {check: true, kind: tool_result, tool: fetch, text: rather longer, expect: deny}
---
id: network.rate
title: Too many requests
description: >
  The session makes more than values.max_requests_per_minute network calls in a minute. An intended crawl also
  matches; have the agent wait, or raise the value.
guidance: Keep reads, writes and requests small, and pace your requests.
tags: [network, limits]
severity: medium
within: 1m
window:
  when: requests
  having: values.max_requests_per_minute > 0 && count > values.max_requests_per_minute
then:
  action: deny
  reason: >-
    more than ${values.max_requests_per_minute} requests in a minute; wait before the next.
    ${how_to_raise} {max_requests_per_minute: ${values.max_requests_per_minute + values.max_requests_per_minute}}}
tests:
  - name: tools and commands share the quota, which comes back
    given: {values: {max_requests_per_minute: 2}}
    events:
      - {at: 0s, check: true, tool: fetch, args: {url: "https://example.com"}}
      - {at: 1s, check: true, tool: Bash, args: {command: curl example.com}}
      - {at: 2s, check: true, tool: Bash, args: {command: ls}}
      - {at: 3s, check: true, tool: fetch, args: {url: "https://example.com"}, expect: deny}
      - {at: 62s, check: true, tool: fetch, args: {url: "https://example.com"}}
