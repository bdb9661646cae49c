version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, revive]
  disable: [govet] # .ci/run calls go vet itself
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
