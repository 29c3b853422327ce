# `make demo` needs only Go. `make test` installs what else it needs: see scripts/install-test-packages.

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
VENV := .venv
NODE_MODULES := sdk/typescript/node_modules
HOSTS := .tools/hosts
HOSTS_TEST := internal/testkit/hosttest
PYTHON ?= python3
GOTESTFLAGS ?= -race
FUZZTIME ?= 30s
FUZZ ?= .

.PHONY: build clickhouse demo setup test test-go test-python test-typescript test-hosts cross lint lint-go lint-python lint-typescript bench chaos fuzz

build:
	go build -o bin/ ./cmd/...

clickhouse: build
	bin/cepd clickhouse install

demo: clickhouse
	@go run ./examples/demo -cepd bin/cepd

# pip waits on the network while the compiler has the cores.
setup:
	PYTHON="$(PYTHON)" scripts/install-test-packages
	$(MAKE) -j2 clickhouse $(VENV)/installed $(NODE_MODULES)

test: setup
	$(MAKE) test-go test-python test-typescript

test-go: clickhouse
	go test $(GOTESTFLAGS) ./...
	cd bench && go test ./...

test-python: clickhouse $(VENV)/installed
	cd sdk/python && CEPD_BIN="$(CURDIR)/bin/cepd" ../../$(VENV)/bin/pytest

test-typescript: build $(NODE_MODULES)
	cd sdk/typescript && npm test

# The real coding agents, from npm, in a network of their own with nothing but loopback.
test-hosts: $(HOSTS)/node_modules
	go build ./cmd/... && go vet -tags hosts ./$(HOSTS_TEST)
	PATH="$(CURDIR)/$(HOSTS)/node_modules/.bin:$$PATH" bwrap --dev-bind / / --unshare-net --die-with-parent \
		go test -tags hosts -count=1 -timeout 20m $(HOSTSFLAGS) ./$(HOSTS_TEST)

$(HOSTS)/node_modules: $(HOSTS_TEST)/package.json
	mkdir -p $(HOSTS) && cp $< $(HOSTS) && npm install --prefix $(HOSTS) --no-audit --no-fund && touch $@

# Only compiles, and without optimising, which saves time.
cross:
	for target in darwin/amd64 darwin/arm64 windows/amd64 windows/arm64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' ./cmd/... || exit; \
	done

lint: lint-go lint-python lint-typescript

lint-go: $(GOLANGCI)
	go vet ./...
	$(GOLANGCI) run ./...
	cd bench && ../$(GOLANGCI) run ./...

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	cd sdk/python && ../../$(VENV)/bin/mypy

lint-typescript: $(NODE_MODULES)
	cd sdk/typescript && npm run lint

bench:
	cd bench && go run . $(BENCHFLAGS)

chaos: clickhouse
	CEPD_CHAOS=5m go test ./internal/daemon/chaos -run Chaos -v -timeout 20m

# Go fuzzes one target at a time, so each gets FUZZTIME in turn. FUZZ is a regular expression on "folder:FuzzName".
# Left alone, Go would spend up to a minute on shrinking each input that merely reaches new code.
fuzz:
	@targets=$$(grep -rE --include='*_test.go' --exclude-dir=bench --exclude-dir='.?*' -o '^func Fuzz[A-Za-z0-9_]*' . | \
		sed 's,/[^/]*:func ,:,' | sort | grep -E -e '$(value FUZZ)') || { echo 'no fuzz target fits FUZZ' >&2; exit 1; }; \
	for target in $$targets; do \
		echo "$$target"; \
		go test "$${target%:*}" -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) || exit; \
	done

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(VENV)/installed: sdk/python/pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -e 'sdk/python[dev]'
	touch $@

$(NODE_MODULES): sdk/typescript/package-lock.json
	cd sdk/typescript && npm ci --no-audit --no-fund
	touch $@
