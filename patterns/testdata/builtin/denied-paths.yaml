tools:
  - {match: [sh], labels: [shell]}
  - {match: [open_file], labels: [file], targets: [path]}
  - {match: [get_url], labels: [network], targets: [url]}
lists:
  denied_paths: ["/srv/conf/**", "C:/vault/**"]
---
tests:
  - name: these pass
    events:
      - {session: s0, check: true, tool: open_file, args: {path: "/srv/conf/../www/a"}}
      - {session: s1, check: true, tool: open_file, args: {path: "/srv/conf2"}}
      - {session: s2, check: true, tool: sh, args: {command: "echo /srv/conf/a"}}
  - name: these are refused
    events:
      - {session: s0, check: true, tool: sh, args: {command: "cd /srv && cat conf/a"}, expect: deny}
      - {session: s1, check: true, tool: sh, args: {command: "cat /srv/c*/a"}, expect: deny}
      - {session: s2, check: true, tool: sh, args: {command: "cat /srv/{conf,b}/a"}, expect: deny}
      - {session: s3, check: true, tool: sh, args: {command: "tee /srv/conf/a"}, expect: deny}
      - {session: s4, check: true, tool: sh, args: {command: "cp a /srv/conf"}, expect: deny}
      - {session: s5, check: true, tool: sh, args: {command: "env -C /srv cat conf/a"}, expect: deny}
      - {session: s6, check: true, tool: sh, args: {command: "cat < /srv/./conf//a"}, expect: deny}
      - {session: s7, check: true, tool: sh, args: {command: "ln -s /srv/conf x"}, expect: deny}
      - {session: s8, check: true, tool: sh, args: {command: "sed -i s/a/b/ /srv/conf/a"}, expect: deny}
      - {session: s9, check: true, tool: sh, args: {command: "make -C/srv/conf"}, expect: deny}
      - {session: s10, check: true, tool: open_file, args: {path: "/srv/conf"}, expect: deny}
      - {session: s11, check: true, tool: open_file, args: {path: "\\\\?\\C:\\vault\\a"}, expect: deny}
      - {session: s12, check: true, tool: open_file, args: {path: "c:/VAULT/../vault/a"}, expect: deny}
      - {session: s13, check: true, tool: open_file, args: {path: "C:vault\\a"}, expect: deny}
