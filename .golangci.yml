version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, revive]
  disable: [govet] # .ci/lint calls go vet itself
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
