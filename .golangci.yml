version: "2"

run:
  build-tags: [e2e, conformance, soak]
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/podfitter/podfitter]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports run cmd → commands → webhooks, reconcilers → certs, internal → api.
    depguard:
      rules:
        api:
          files: ["${base-path}/api/**"]
          list-mode: lax
          allow: [github.com/podfitter/podfitter/api]
          deny:
            - pkg: github.com/podfitter/podfitter
              desc: api imports no other part of podfitter
        shared:
          files: ["${base-path}/certs/**", "${base-path}/internal/**"]
          deny:
            - pkg: github.com/podfitter/podfitter/webhooks
              desc: certs and internal lie below webhooks
            - pkg: github.com/podfitter/podfitter/reconcilers
              desc: certs and internal lie below reconcilers
        below-commands:
          files: ["${base-path}/certs/**", "${base-path}/internal/**", "${base-path}/webhooks/**", "${base-path}/reconcilers/**"]
          deny:
            - pkg: github.com/podfitter/podfitter/commands
              desc: commands lie above webhooks and reconcilers
        webhooks:
          files: ["${base-path}/webhooks/**"]
          deny:
            - pkg: github.com/podfitter/podfitter/reconcilers
              desc: move what webhooks and reconcilers share to internal
        reconcilers:
          # A test in package x_test has to import x.
          files: ["${base-path}/reconcilers/**", "!$test"]
          deny:
            - pkg: github.com/podfitter/podfitter/webhooks
              desc: move what webhooks and reconcilers share to internal
            - pkg: github.com/podfitter/podfitter/reconcilers
              desc: move what reconcilers share to internal
        product:
          files: ["$all", "!$test", "!${base-path}/test/**", "!${base-path}/tools/**"]
          deny:
            - pkg: github.com/podfitter/podfitter/test
              desc: test code stays out of the binary
            - pkg: github.com/podfitter/podfitter/tools
              desc: test code stays out of the binary
    errcheck:
      # Closing what was only read, and printing to a terminal, leave nothing to handle.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gosec:
      excludes:
        - G101 # takes any constant named after a Secret for a credential
        - G104 # errcheck does this
        - G115 # Kubernetes counts in int32, so every len() would be flagged
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unused-parameter
        - name: var-naming
    testifylint:
      disable:
        - float-compare # metrics count in floats, exactly
        - require-error # a test may go on after a wrong error

  exclusions:
    warn-unused: false
    rules:
      # Tests and tools run the programs and read the files that their caller names.
      - path: (^test/|^tools/|_test\.go$)
        linters: [gosec]
        text: "G(204|304|404|70[0-9])"
      - path: (^test/|^tools/|_test\.go$)
        linters: [errcheck]
        text: "Close` is not checked"
