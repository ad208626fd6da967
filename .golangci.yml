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
    # Imports point one way: cli → app → handlers → features → inbox → models, destination → rules.
    # In a lax list, everything is allowed but our own packages, of which only those named are.
    # Tests may import anything.
    depguard:
      rules:
        rules:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        rules-are-pure:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: net/http, desc: the rules make no calls}
            - {pkg: database, desc: the rules are given their history}
            - {pkg: os, desc: the rules depend on their arguments alone}
        foundations:
          files: ["**/internal/platform/money/**", "**/internal/platform/mask/**", "**/internal/platform/keyring/**", "**/internal/platform/payload/**", "**/internal/config/policy/**", "**/internal/platform/jobs/**", "**/internal/config/setting/**", "**/internal/platform/sheet/**", "**/internal/platform/version/**", "**/migrations/*.go", "**/static/*.go", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/platform/money
            - recovery-inbox/internal/rules
          deny: &upwards
            - {pkg: recovery-inbox/, desc: "imports point one way; see .golangci.yml"}
        postgres:
          files: ["**/internal/platform/postgres/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/platform/keyring
            - recovery-inbox/internal/platform/postgres
            - recovery-inbox/migrations
          deny: *upwards
        models:
          files: ["**/models/*.go", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/platform/keyring
            - recovery-inbox/internal/platform/mask
            - recovery-inbox/internal/platform/money
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/platform/sheet
          deny: *upwards
        destination:
          files: ["**/internal/destination/**", "!**/destinationtest/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/platform/mask
            - recovery-inbox/internal/platform/money
            - recovery-inbox/internal/platform/payload
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
            - recovery-inbox/internal/config/setting
          deny: *upwards
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/platform/mask
            - recovery-inbox/internal/platform/money
            - recovery-inbox/internal/platform/payload
            - recovery-inbox/internal/config/policy
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/config/setting
          deny: *upwards
        auth:
          files: ["**/auth/*.go", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/rules
            - recovery-inbox/models
          deny: *upwards
        inbox:
          files: ["**/internal/inbox/**", "!$test"]
          list-mode: lax
          allow:
            - recovery-inbox/internal/config
            - recovery-inbox/internal/destination
            - recovery-inbox/internal/platform/jobs
            - recovery-inbox/internal/platform/mask
            - recovery-inbox/internal/platform/money
            - recovery-inbox/internal/platform/payload
            - recovery-inbox/internal/config/policy
            - recovery-inbox/internal/platform/postgres$
            - recovery-inbox/internal/rules
            - recovery-inbox/internal/wording
            - recovery-inbox/internal/platform/version
            - recovery-inbox/models
          deny: *upwards
        below-handlers:
          files:
            - "**/internal/notify/alert/**"
            - "**/internal/report/audit/**"
            - "**/internal/triage/batch/**"
            - "**/internal/notify/callback/**"
            - "**/internal/intake/**"
            - "**/internal/triage/outage/**"
            - "**/internal/intake/importer/**"
            - "**/internal/report/reconcile/**"
            - "**/internal/report/record/**"
            - "**/internal/report/stats/**"
            - "**/internal/watch/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/handlers, desc: handlers call features}
            - {pkg: recovery-inbox/views, desc: views print what features return}
            - {pkg: recovery-inbox/internal/app$, desc: app wires the features together}
        views:
          files: ["**/views/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/handlers, desc: handlers render views}
            - {pkg: recovery-inbox/internal/app$, desc: app wires everything together}
            - {pkg: gorm.io, desc: views are given what they print}
        handlers:
          files: ["**/handlers/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/internal/app$, desc: app mounts the handlers}
        command-line:
          files: ["**/internal/**", "**/handlers/**", "**/views/**", "!**/internal/cli/**", "!**/internal/testing/apptest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/internal/cli, desc: only main runs the command line}
        test-support:
          files: ["$all", "!**/internal/testing/apptest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: recovery-inbox/internal/testing/apptest, desc: it is for tests}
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
          msg: the rules take the time as an argument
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
      - path-except: ^internal/rules/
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
