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
            - github.com/cepd/cepd/internal/bus/dial
            - github.com/cepd/cepd/internal/eventjson
            - github.com/cepd/cepd/internal/prompt/fetch
        foundations:
          list-mode: lax
          files: ["${base-path}/internal/{codec,duration,event,expr,inspect,rule,state,suggest}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/internal/codec
            - github.com/cepd/cepd/internal/duration
            - github.com/cepd/cepd/internal/event
            - github.com/cepd/cepd/internal/expr
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/rule
            - github.com/cepd/cepd/internal/state
            - github.com/cepd/cepd/internal/suggest
        patterns-window-correct:
          list-mode: lax
          files: ["${base-path}/{patterns,window,correct}/**", "!$test"]
          deny: *ours
          allow:
            - github.com/cepd/cepd/schemas
            - github.com/cepd/cepd/patterns
            - github.com/cepd/cepd/internal/codec
            - github.com/cepd/cepd/internal/duration
            - github.com/cepd/cepd/internal/event
            - github.com/cepd/cepd/internal/expr
            - github.com/cepd/cepd/internal/inspect
            - github.com/cepd/cepd/internal/rule
            - github.com/cepd/cepd/internal/state
            - github.com/cepd/cepd/internal/suggest
        pure:
          list-mode: lax
          files:
            - "${base-path}/{window,correct}/**"
            - "${base-path}/internal/{codec,engine,event,expr,rule,state}/**"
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
            - {pkg: github.com/cepd/cepd/internal/bus, desc: *pure}
            - {pkg: github.com/cepd/cepd/internal/daemon, desc: *pure}
