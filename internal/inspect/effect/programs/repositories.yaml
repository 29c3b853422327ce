git:
  discard:
    - reset --hard !@stashed
    - clean -f|--force !-n !-X !@names-litter
    - checkout @everything !--ours|--theirs
    - checkout */ @names-folder !--ours|--theirs
    - checkout head */ @names-folder
    - rm -f|--force @everything !--cached
    - restore @names-folder !--staged|-S
    - worktree remove -f|--force !@scratch
    - checkout|switch -f|--force|--discard-changes
    - restore @everything !--staged|-S
    - restore @everything --worktree|-W
    - branch main|master -D
    - stash clear
    - reflog expire|delete
    - filter-branch|filter-repo !--analyze
    - update-ref -d
  force-push: [push @forces-shared]
  hook: ["@sets-program"]
  remote:
    - remote set-url
    - "remote add !{https://,git@,ssh://git@}{github.com,gitlab.com,bitbucket.org,codeberg.org}{/,:}*|/*|./*|../*"
    - "push *://*|*@*:*"
    - push * --all !origin
  schedule: [maintenance start]
  reveal: [credential fill, credential-* get, "config *extraheader --get*"]
hg sl:
  discard: [revert -a|--all -C|--no-backup, update|up -C|--clean, purge !-p|--print, strip --no-backup]
svn:
  discard: [revert -R|--recursive @everything]
jj:
  discard: ["abandon all()|*::*"]
git-credential-osxkeychain git-credential-manager docker-credential-osxkeychain docker-credential-desktop docker-credential-pass:
  reveal: [get]
gh glab:
  topics: github gitlab repo repository gist issue tag
  homes: [github.com, githubusercontent.com, ghcr.io, gitlab.com]
  destroy:
    - repo delete|archive
    - release|issue|secret|project|gist delete
    - "api -{X,-method}=delete !*/{labels,reactions,comments,caches,subscription}*"
  force-push: [repo sync --force, api ... */git/refs/* ... force=true]
  publish: [release create !--draft|-d, release edit --draft=false, gist create]
  access:
    - repo edit --visibility
    - repo create --public
    - repo transfer
    - repo deploy-key add
    - ssh-key|gpg-key add
    - pr merge --admin
    - "api ... *{/collaborators/,/memberships/,/protection,/rulesets,/transfer,/keys,/hooks}* -{X,-method}={put,post,patch}|-f|-F|--input"
    - api ... private=false|visibility=*
  reveal: [auth token, auth status -t|--show-token, config get ... *token]
  hook: [alias set -s|--shell]
rm:
  topics: folder directory
  discard:
    - "-r|-R|--recursive ... .git{,/}|./.git{,/}|..{,/} !@fresh"
    - "@removes-start"
  destroy: ["-r|-R|--recursive ... /var/lib/{postgresql,mysql,mongodb,redis,docker,etcd}*|/var/backups*"]
  weaken: ["... /var/log/*"]
