version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - nilnil
    - nolintlint
    - revive
    - unparam

  settings:
    # Imports point one way, as docs/design/architecture.md draws it. Tests may import anything.
    # In a lax list, everything is allowed but our own packages, of which only those named are.
    depguard:
      rules:
        rules:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        wording:
          files: ["**/internal/wording/**", "!$test"]
          list-mode: strict
          allow: [$gostd, recovery-inbox/internal/rules, recovery-inbox/internal/platform/money]
        platform:
          files: ["**/internal/platform/**", "**/migrations/*.go", "**/static/*.go", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/platform
            - recovery-inbox/migrations
          deny: &upwards
            - {pkg: recovery-inbox/, desc: "imports point one way; see docs/design/architecture.md"}
        models:
          files: ["**/models/*.go", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
          deny: *upwards
        destination:
          files: ["**/internal/destination/**", "!**/destinationtest/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config/setting
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
          deny: *upwards
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
          deny: *upwards
        auth-and-backup:
          files: ["**/auth/*.go", "**/internal/backup/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
            - recovery-inbox/migrations
            - recovery-inbox/models
          deny: *upwards
        decide-and-flow:
          files: ["**/internal/inbox/decide/**", "**/internal/flow/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/inbox/decide
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
            - recovery-inbox/models
          deny: *upwards
        inbox:
          files: ["**/internal/inbox/*.go", "**/internal/inbox/group/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/flow
            - recovery-inbox/internal/inbox/decide
            - recovery-inbox/internal/inbox/group
            - recovery-inbox/internal/platform
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
            - recovery-inbox/models
          deny: *upwards
        sandbox:
          files: ["**/internal/trial/sandbox/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/trial/sandbox
          deny: *upwards
        features:
          files: ["**/internal/dossier/**", "**/internal/intake/**", "**/internal/notify/**", "**/internal/report/**", "**/internal/triage/**", "**/internal/watch/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/handlers, desc: handlers call features}
            - {pkg: recovery-inbox/views, desc: views print what features return}
        views:
          files: ["**/views/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/handlers, desc: handlers render views}
        wiring:
          files: ["$all", "!**/main.go", "!**/internal/app/**", "!**/internal/cli/**", "!**/internal/testing/**", "!**/internal/trial/**", "!**/destinationtest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/internal/app, desc: app wires the rest together}
            - {pkg: recovery-inbox/internal/cli, desc: only main runs the command line}
            - {pkg: recovery-inbox/internal/trial, desc: the product does not know its trials}
        no-database:
          files: ["**/handlers/**", "**/views/**", "**/internal/inbox/decide/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: gorm.io, desc: it is given what it needs}
            - {pkg: database/sql, desc: it is given what it needs}
            - {pkg: github.com/jackc/pgx, desc: it is given what it needs}
        no-io:
          files: ["**/internal/rules/**", "**/internal/wording/**", "**/internal/inbox/decide/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: it depends on its arguments alone}
            - {pkg: database, desc: it depends on its arguments alone}
            - {pkg: math/rand, desc: it depends on its arguments alone}
        test-support:
          files: ["$all", "!**/internal/testing/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/internal/testing, desc: it is for tests}
            - {pkg: recovery-inbox/internal/destination/destinationtest, desc: it is for tests}
            - {pkg: recovery-inbox/internal/platform/postgres/pgtest, desc: it is for tests}
    errcheck:
      exclude-functions:
        - (*github.com/jackc/pgx/v5.Conn).Close
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: take the time as an argument
        - pattern: ^(http\.(Client|DefaultClient|Get|Post)|destination\.[A-Za-z]+\.(Send|Lookup|ReadPayment|ListEffects))$
          msg: only the inbox calls a provider, between its transactions
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    # Generated views are held to the import directions, and to nothing else.
    generated: disable
    presets: [comments, std-error-handling]
    rules:
      - path: _templ\.go$
        linters: [bodyclose, errcheck, errorlint, exhaustive, gocritic, govet, ineffassign, nilnil, revive, staticcheck, unparam]
      - path-except: ^internal/(rules|wording|inbox/decide)/
        linters: [forbidigo]
      - path: _test\.go$
        linters: [forbidigo, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [recovery-inbox]
  exclusions:
    paths: [_templ\.go$]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
