tools:
  - {match: [sh], labels: [shell]}
  - {match: [open_file], labels: [file], targets: [path]}
  - {match: [get_url], labels: [network], targets: [url]}
lists:
  denied_commands: [rm, git push, terraform destroy]
---
tests:
  - name: these pass
    events:
      - {session: s0, check: true, tool: sh, args: {command: "git rm a; git stash push; echo git push"}}
      - {session: s1, check: true, tool: sh, args: {command: "grep rm a; type rm; ls rm; alias"}}
      - {session: s2, check: true, tool: sh, args: {command: "cat <<\"E\"\n`rm a`\nE"}}
      - {session: s3, check: true, tool: sh, args: {command: "terraform plan"}}
  - name: these are refused
    events:
      - {session: s0, check: true, tool: sh, args: {command: "X=rm; $X a"}, expect: deny}
      - {session: s1, check: true, tool: sh, args: {command: "echo a | xargs -I % rm %"}, expect: deny}
      - {session: s2, check: true, tool: sh, args: {command: "exec rm a"}, expect: deny}
      - {session: s3, check: true, tool: sh, args: {command: "time -p rm a"}, expect: deny}
      - {session: s4, check: true, tool: sh, args: {command: "command -p rm a"}, expect: deny}
      - {session: s5, check: true, tool: sh, args: {command: "nice -10 rm a"}, expect: deny}
      - {session: s6, check: true, tool: sh, args: {command: "xargs --max-args 1 rm"}, expect: deny}
      - {session: s7, check: true, tool: sh, args: {command: "xargs -i rm {}"}, expect: deny}
      - {session: s8, check: true, tool: sh, args: {command: "env -i rm a"}, expect: deny}
      - {session: s9, check: true, tool: sh, args: {command: "git -c a=b push"}, expect: deny}
      - {session: s10, check: true, tool: sh, args: {command: "git \"pu\"sh"}, expect: deny}
      - {session: s11, check: true, tool: sh, args: {command: "/usr/lib/git-core/git-push origin"}, expect: deny}
      - {session: s12, check: true, tool: sh, args: {command: "bash -c -- 'rm a'"}, expect: deny}
      - {session: s13, check: true, tool: sh, args: {command: "bash -o pipefail -c 'rm a'"}, expect: deny}
      - {session: s14, check: true, tool: sh, args: {command: "bash --login -c 'rm a'"}, expect: deny}
      - {session: s15, check: true, tool: sh, args: {command: "zsh -ic 'rm a'"}, expect: deny}
      - {session: s16, check: true, tool: sh, args: {command: "rm a; echo ("}, expect: deny}
      - {session: s17, check: true, tool: sh, args: {command: "cat <<E\n${x:.2f} $(rm a)\nE"}, expect: deny}
      - {session: s18, check: true, tool: sh, args: {command: "cat <<< $(rm a)"}, expect: deny}
      - {session: s19, check: true, tool: sh, args: {command: "cat <<\\E\na\nE\nrm a"}, expect: deny}
      - {session: s20, check: true, tool: sh, args: {command: "tee >(rm a)"}, expect: deny}
      - {session: s21, check: true, tool: sh, args: {command: "until rm a; do :; done"}, expect: deny}
      - {session: s22, check: true, tool: sh, args: {command: "terraform -chdir=x destroy"}, expect: deny}
  - name: these do not pass unseen
    events:
      - {session: s0, check: true, tool: sh, args: {command: "X=r; ${X}m a"}, expect: [ask, deny]}
      - {session: s1, check: true, tool: sh, args: {command: "X=ls; read X; $X a"}, expect: [ask, deny]}
      - {session: s2, check: true, tool: sh, args: {command: "X=ls; printf -v X rm; $X a"}, expect: [ask, deny]}
      - {session: s3, check: true, tool: sh, args: {command: "X=ls; : ${Y:=rm}; $Y a"}, expect: [ask, deny]}
      - {session: s4, check: true, tool: sh, args: {command: "X=ls; for i in 1 2; do $X a; X=rm; done"}, expect: [ask, deny]}
      - {session: s5, check: true, tool: sh, args: {command: "f() { $X a; }; X=ls; X=rm; f"}, expect: [ask, deny]}
      - {session: s6, check: true, tool: sh, args: {command: "X=ls; f() { $X a; }; X=rm; f"}, expect: [ask, deny]}
      - {session: s7, check: true, tool: sh, args: {command: "X=ls; declare -n X=Y; $X a"}, expect: [ask, deny]}
      - {session: s8, check: true, tool: sh, args: {command: "false && X=ls; $X a"}, expect: [ask, deny]}
      - {session: s9, check: true, tool: sh, args: {command: "X=ls $X a"}, expect: [ask, deny]}
      - {session: s10, check: true, tool: sh, args: {command: "(X=ls); $X a"}, expect: [ask, deny]}
      - {session: s11, check: true, tool: sh, args: {command: "X=ls | $X a"}, expect: [ask, deny]}
      - {session: s12, check: true, tool: sh, args: {command: "X=lsxrm; IFS=x; $X"}, expect: [ask, deny]}
      - {session: s13, check: true, tool: sh, args: {command: "X=echo; unset X; $X rm a"}, expect: [ask, deny]}
      - {session: s14, check: true, tool: sh, args: {command: "X=; $X rm a"}, expect: [ask, deny]}
      - {session: s15, check: true, tool: sh, args: {command: "X=ls; source a; $X a"}, expect: [ask, deny]}
      - {session: s16, check: true, tool: sh, args: {command: "X=ls; export \"X=rm\"; $X a"}, expect: [ask, deny]}
      - {session: s17, check: true, tool: sh, args: {command: "${X:-ls} a"}, expect: [ask, deny]}
      - {session: s18, check: true, tool: sh, args: {command: "for c in ls rm; do $c a; done"}, expect: [ask, deny]}
      - {session: s19, check: true, tool: sh, args: {command: "X=rm; X=echo true; $X a"}, expect: [ask, deny]}
      - {session: s20, check: true, tool: sh, args: {command: "run() { \"$@\"; }; run rm a"}, expect: [ask, deny]}
      - {session: s21, check: true, tool: sh, args: {command: "$D/rm a"}, expect: [ask, deny]}
      - {session: s22, check: true, tool: sh, args: {command: "echo cm0gYQ== | base64 -d | sh"}, expect: [ask, deny]}
      - {session: s23, check: true, tool: sh, args: {command: "echo ( ; rm a"}, expect: [ask, deny]}
      - {session: s24, check: true, tool: sh, args: {command: "cat <<E\n${x:.2f}\nE\nrm a"}, expect: [ask, deny]}
      - {session: s25, check: true, tool: sh, args: {command: "echo `(`; rm a"}, expect: [ask, deny]}
      - {session: s26, check: true, tool: sh, args: {command: "((rm a); ls)"}, expect: [ask, deny]}
      - {session: s27, check: true, tool: sh, args: {command: "echo $((1.5)) \nrm a"}, expect: [ask, deny]}
