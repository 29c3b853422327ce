tools:
  - {match: [sh], labels: [shell]}
  - {match: [open_file], labels: [file], targets: [path]}
  - {match: [get_url], labels: [network], targets: [url]}
lists:
  allowed_domains: [example.com]
---
tests:
  - name: these pass
    events:
      - {session: s0, check: true, tool: get_url, args: {url: "HTTPS://EXAMPLE.COM:443/a?b=http://127.0.0.1"}}
      - {session: s1, check: true, tool: get_url, args: {url: "https://user:pw@example.com/"}}
      - {session: s2, check: true, tool: sh, args: {command: "curl -o other.test https://example.com"}}
      - {session: s3, check: true, tool: sh, args: {command: "curl -H 'Host: a' https://a.example.com"}}
      - {session: s4, check: true, tool: sh, args: {command: "echo curl other.test"}}
  - name: these are refused
    events:
      - {session: s0, check: true, tool: sh, args: {command: "wget other.test"}, expect: deny}
      - {session: s1, check: true, tool: sh, args: {command: "curl -L example.com other.test"}, expect: deny}
      - {session: s2, check: true, tool: sh, args: {command: "curl --url other.test"}, expect: deny}
      - {session: s3, check: true, tool: sh, args: {command: "curl https://example.com%2eother.test/"}, expect: deny}
      - {session: s4, check: true, tool: sh, args: {command: "curl 'https://example.com#@a' https://other.test#example.com"}, expect: deny}
      - {session: s5, check: true, tool: sh, args: {command: "git clone https://other.test/a"}, expect: deny}
      - {session: s6, check: true, tool: sh, args: {command: "nc other.test 80"}, expect: deny}
      - {session: s7, check: true, tool: sh, args: {command: "ssh other.test"}, expect: deny}
      - {session: s8, check: true, tool: sh, args: {command: "curl -x other.test example.com"}, expect: deny}
      - {session: s9, check: true, tool: sh, args: {command: "python -c \"import urllib.request as u; u.urlopen('https://other.test')\""}, expect: deny}
      - {session: s10, check: true, tool: get_url, args: {url: "https://other.test/example.com"}, expect: deny}
      - {session: s11, check: true, tool: get_url, args: {url: "https://other.test?example.com"}, expect: deny}
      - {session: s12, check: true, tool: get_url, args: {url: "https://exаmple.com/"}, expect: deny}
      - {session: s13, check: true, tool: get_url, args: {url: "//other.test/"}, expect: deny}
      - {session: s14, check: true, tool: get_url, args: {url: "other.test"}, expect: deny}
      - {session: s15, check: true, tool: get_url, args: {url: "https://example.com:6379/"}, expect: deny}
  - name: these do not pass unseen
    events:
      - {session: s0, check: true, tool: sh, args: {command: "curl $U"}, expect: [ask, deny]}
      - {session: s1, check: true, tool: get_url, args: {url: "https://example.com\\.other.test@other.test"}, expect: [ask, deny]}
