version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      # Imports point one way: cmd → adapters, storage → bot → jobs → configs.
      # Tests may reach further, to use a real store or database.
      rules:
        configs:
          files: ["**/configs/*.go", "!$test"]
          deny:
            - {pkg: github.com/sluicebot/sluice/, desc: configs imports no other package of Sluice}
        jobs:
          files: ["**/jobs/**", "!$test"]
          list-mode: lax
          allow: [github.com/sluicebot/sluice/jobs, github.com/sluicebot/sluice/configs]
          deny:
            - {pkg: github.com/sluicebot/sluice, desc: jobs imports only configs}
        bot:
          files: ["**/bot/**", "!$test"]
          list-mode: lax
          allow: [github.com/sluicebot/sluice/bot, github.com/sluicebot/sluice/jobs, github.com/sluicebot/sluice/configs]
          deny:
            - {pkg: github.com/sluicebot/sluice, desc: bot imports only jobs and configs}
        # An adapter may import its own packages. Each adapter that does so has a rule like this one.
        database:
          files: ["**/adapters/database/**", "!$test"]
          list-mode: lax
          allow: [github.com/sluicebot/sluice/adapters/database, github.com/sluicebot/sluice/jobs, github.com/sluicebot/sluice/configs]
          deny:
            - {pkg: github.com/sluicebot/sluice, desc: "an adapter imports no other adapter, nor storage"}
        engines:
          files: ["**/adapters/database/*/*.go"]
          list-mode: lax
          allow: [github.com/sluicebot/sluice/adapters/database/base]
          deny:
            - {pkg: github.com/sluicebot/sluice/adapters/database, desc: an engine imports no other engine; put shared code in base}
        edges:
          files: ["**/adapters/**", "**/storage/**", "!**/adapters/database/**", "!$test"]
          list-mode: lax
          allow: [github.com/sluicebot/sluice/bot, github.com/sluicebot/sluice/jobs, github.com/sluicebot/sluice/configs]
          deny:
            - {pkg: github.com/sluicebot/sluice, desc: "an adapter imports no other adapter, nor storage"}
        cmd:
          files: ["**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/sluicebot/sluice/e2e, desc: the released binary holds nothing of the tests}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [revive], text: "^unused-parameter"}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
