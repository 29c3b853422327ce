tools:
  - {match: [sh], labels: [shell]}
  - {match: [open_file], labels: [file], targets: [path]}
  - {match: [get_url], labels: [network], targets: [url]}
lists:
  allowed_commands: [npm, git status]
---
tests:
  - name: these pass
    events:
      - {session: s0, check: true, tool: sh, args: {command: "cat a | grep b | wc -l; pwd; cd x; ls -la"}}
      - {session: s1, check: true, tool: sh, args: {command: "CI=1 npm test 2>&1 | tail"}}
      - {session: s2, check: true, tool: sh, args: {command: "env CI=1 npm test"}}
      - {session: s3, check: true, tool: sh, args: {command: "git diff; git log -3"}}
      - {session: s4, check: true, tool: sh, args: {command: "find . -name a -print"}}
      - {session: s5, check: true, tool: sh, args: {command: "date; whoami; which npm; echo $HOME"}}
      - {session: s6, check: true, tool: sh, args: {command: "/usr/bin/npm test"}}
  - name: these wait for a person
    events:
      - {session: s0, check: true, tool: sh, args: {command: "npmx test"}, expect: ask}
      - {session: s1, check: true, tool: sh, args: {command: "npx foo"}, expect: ask}
      - {session: s2, check: true, tool: sh, args: {command: "git statusx"}, expect: ask}
      - {session: s3, check: true, tool: sh, args: {command: "echo a > b"}, expect: ask}
      - {session: s4, check: true, tool: sh, args: {command: "sed -i s/a/b/ c"}, expect: ask}
      - {session: s5, check: true, tool: sh, args: {command: "sort -o a b"}, expect: ask}
      - {session: s6, check: true, tool: sh, args: {command: "find . -exec rm {} +"}, expect: ask}
      - {session: s7, check: true, tool: sh, args: {command: "ls $(terraform apply)"}, expect: ask}
      - {session: s8, check: true, tool: sh, args: {command: "git push"}, expect: ask}
      - {session: s9, check: true, tool: sh, args: {command: "./npm test"}, expect: ask}
      - {session: s10, check: true, tool: sh, args: {command: "python -c 'print(1)'"}, expect: ask}
      - {session: s11, check: true, tool: sh, args: {command: "git -c core.fsmonitor=x status"}, expect: ask}
      - {session: s12, check: true, tool: sh, args: {command: "NODE_OPTIONS=--require=./a npm test"}, expect: ask}
      - {session: s13, check: true, tool: sh, args: {command: "awk 'BEGIN{system(\"id\")}'"}, expect: ask}
      - {session: s14, check: true, tool: sh, args: {command: "xargs rm"}, expect: ask}
      - {session: s15, check: true, tool: sh, args: {command: "tee a"}, expect: ask}
      - {session: s16, check: true, tool: sh, args: {command: "X=ls; PATH=.; $X"}, expect: ask}
  - name: these do not pass unseen
    events:
      - {session: s0, check: true, tool: sh, args: {command: "eval \"$(conda shell.bash hook)\""}, expect: [ask, deny]}
