version: 2
project_name: cepd

builds:
  - &program
    id: cepd
    main: ./cmd/cepd
    binary: cepd
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/cepd/cepd/internal/text/version.release={{.Version}}"]
  - {<<: *program, id: cepd-hook, main: ./cmd/cepd-hook, binary: cepd-hook}
  - {<<: *program, id: emit, main: ./cmd/emit, binary: emit}

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [LICENSE, README.md, docs/*]

checksum:
  name_template: checksums.txt
