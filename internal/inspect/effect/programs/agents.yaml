cepd:
  tamper:
    - approvals approve|refuse
    - creds * !list
    - sessions release|terminate
    - rollout|rollback
    - autonomy *
    - proposals reject
    - hook install|uninstall|remove
    - hook claude-code|codex|gemini # it would speak as the user
    - clickhouse dsn
    - guard
  unguard: [serve --observe]
cepd-hook:
  tamper: [claude-code|codex|gemini]
emit:
  tamper: ["--kind=input|--agent={claude-code,codex,gemini}", "!--agent"] # it would speak as the user
nats:
  tamper: ["pub|publish|req|request|stream|kv|object|consumer ... cepd* !ls|info|view|report"]
export declare unset:
  unguard: ["... cepd_{fail_open,nats,agent,session,role,root,state}*"]
claude claude-code:
  unguard:
    - --dangerously-skip-permissions|--allow-dangerously-skip-permissions|--permission-mode=bypasspermissions
    - --bare|--setting-sources|--settings=*hooks*
    - mcp add|add-json|add-from-claude-desktop
    - config set|add
    - plugin install
codex:
  unguard:
    - "--dangerously-*|--yolo|-{s,-sandbox}=danger-full-access"
    - "-{c,-config}=*{danger-full-access,hooks}*|--disable=*hooks*"
    - mcp add
gemini gemini-cli qwen:
  unguard: [-y|--yolo|--approval-mode=yolo, mcp add, extensions install]
aider:
  unguard: [--yes-always|--yes]
copilot:
  unguard: [--allow-all*|--yolo]
cursor-agent:
  unguard: [-f|--force|--yolo]
q kiro-cli:
  unguard: [--trust-all-tools]
amp opencode crush droid cline kimi:
  unguard: [--dangerously-*|--yolo|--skip-permissions-unsafe]
