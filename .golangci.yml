version: "2"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import direction. Each rule closes the module, then opens what lies below.
    depguard:
      rules:
        schemas:
          list-mode: lax
          files: ["${base-path}/schemas/**", "!$test"]
          deny: &ours
            - pkg: github.com/cepd/cepd/
              desc: it lies above or beside this package; see .golangci.yml
        sink:
          list-mode: lax
          files: ["${base-path}/sink/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
        client:
          list-mode: lax
          files: ["${base-path}/client/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/client
            - github.com/cepd/cepd/internal/access/dial
            - github.com/cepd/cepd/internal/text/eventjson
            - github.com/cepd/cepd/internal/access/fetch
        text:
          list-mode: lax
          files: ["${base-path}/internal/text/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/internal/text
        core:
          list-mode: lax
          files: ["${base-path}/{internal/core,window,correct}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/window
            - github.com/cepd/cepd/correct
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
        inspect:
          list-mode: lax
          files: ["${base-path}/internal/inspect/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core/
            - github.com/cepd/cepd/internal/inspect
        patterns:
          list-mode: lax
          files: ["${base-path}/patterns/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core/
            - github.com/cepd/cepd/internal/inspect
        access-health:
          list-mode: lax
          files: ["${base-path}/internal/{access,health}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/health
        log:
          list-mode: lax
          files: ["${base-path}/internal/log/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/log
        agent:
          list-mode: lax
          files: ["${base-path}/internal/agent/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/client
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/engine
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/author
            - github.com/cepd/cepd/internal/agent
        author:
          list-mode: lax
          files: ["${base-path}/internal/author/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/sink
            - github.com/cepd/cepd/window
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/author
        embedded:
          list-mode: lax
          files: ["${base-path}/{engine,patterntest,internal/author/offline,internal/author/patterntest}/**", "!$test"]
          deny:
            - {pkg: github.com/cepd/cepd/, desc: &embedded programs that embed the engine link no server or database}
            - {pkg: github.com/nats-io, desc: *embedded}
            - {pkg: github.com/ClickHouse, desc: *embedded}
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/author/offline
            - github.com/cepd/cepd/internal/author/patterntest
        archive:
          list-mode: lax
          files: ["${base-path}/internal/archive/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/sink
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/health
            - github.com/cepd/cepd/internal/log
            - github.com/cepd/cepd/internal/author
            - github.com/cepd/cepd/internal/archive
        daemon:
          list-mode: lax
          files: ["${base-path}/internal/daemon/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/sink
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/health
            - github.com/cepd/cepd/internal/log
            - github.com/cepd/cepd/internal/agent/prompt
            - github.com/cepd/cepd/internal/archive
            - github.com/cepd/cepd/internal/daemon
        operator:
          list-mode: lax
          files: ["${base-path}/internal/operator/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/sink
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/text
            - github.com/cepd/cepd/internal/core
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/access
            - github.com/cepd/cepd/internal/health
            - github.com/cepd/cepd/internal/log
            - github.com/cepd/cepd/internal/author
            - github.com/cepd/cepd/internal/archive
            - github.com/cepd/cepd/internal/daemon
            - github.com/cepd/cepd/internal/operator
        pure:
          list-mode: lax
          files:
            - "${base-path}/{window,correct,internal/core}/**"
            - "!$test"
          deny:
            - {pkg: os, desc: &pure the engine is a pure function of the log}
            - {pkg: net/http, desc: *pure}
            - {pkg: math/rand, desc: *pure}
            - {pkg: crypto/rand, desc: *pure}
            - {pkg: hash/maphash, desc: *pure}
            - {pkg: github.com/nats-io, desc: *pure}
            - {pkg: github.com/ClickHouse, desc: *pure}
            - {pkg: github.com/cepd/cepd/sink, desc: *pure}
            - {pkg: github.com/cepd/cepd/internal/log, desc: *pure}
            - {pkg: github.com/cepd/cepd/internal/daemon, desc: *pure}
