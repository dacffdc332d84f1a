SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help

# Static binaries run in an empty image, and one setting everywhere keeps one build cache warm.
export CGO_ENABLED := 0
export PODFITTER_BINARY := $(CURDIR)/bin/podfitter

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= podfitter:$(VERSION)
BASE_IMAGE ?= scratch
FUZZ_TIME ?= 30s

LDFLAGS = -X main.version=$(VERSION)
MODULES := . $(patsubst %/go.mod,%,$(wildcard tools/*/go.mod))
CONTROL_PLANE := etcd kube-apiserver kube-controller-manager kubectl

# Prints the path of each pinned tool, fetching it on first use.
TOOLPATH := go run ./tools/toolpath

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/podfitter
	go build -ldflags '$(LDFLAGS)' -o bin/podfitter ./cmd/podfitter

# Not `go run`, which reports Ctrl-C as a failure.
.PHONY: dist/demo
dist/demo: build
	@go build -o $@ ./test/demo

.PHONY: demo
demo: dist/demo ## Show podfitter at work on a local control plane, then clean up
	@dist/demo

.PHONY: dev
dev: dist/demo ## Run the demo, and leave the control plane and podfitter running
	@dist/demo -stay

# go test holds back a test's output, so tools are fetched beforehand, where the wait can be seen.
.PHONY: test
test: build ## Run the unit and integration tests (TEST_FLAGS go to go test)
	@$(TOOLPATH) $(CONTROL_PLANE) cert-manager helm >/dev/null
	go test -count=1 -timeout=20m $(TEST_FLAGS) ./...

.PHONY: e2e
e2e: build e2e-tools ## Run the end-to-end tests in a new kind cluster (needs Linux and Docker; the packet tests need root)
	go test -count=1 -timeout=20m -tags=e2e -v -p 1 $(TEST_FLAGS) ./test/packets ./test/e2e

.PHONY: e2e-tools
e2e-tools: ## Fetch all that e2e needs besides the node image, for running it offline
	@$(TOOLPATH) $(CONTROL_PLANE) kind helm cert-manager cloud-sql-proxy oauth2-proxy oidc-issuer >/dev/null
	@go mod download
	@go -C tools/certmanager mod download github.com/cert-manager/cert-manager

.PHONY: conformance
conformance: build conformance-tools ## Run cyclonus's NetworkPolicy cases in a new kind cluster (needs Linux and Docker)
	go test -count=1 -timeout=2h -tags=e2e,conformance -v -run TestConformance ./test/e2e $(TEST_FLAGS)

.PHONY: conformance-tools
conformance-tools: ## Fetch all that conformance needs besides the node image
	@$(TOOLPATH) kind kubectl helm cyclonus cyclonus-worker agnhost >/dev/null
	@go mod download

.PHONY: bench
bench: build ## Measure podfitter (BENCH_FLAGS go to test/bench)
	go run ./test/bench $(BENCH_FLAGS)

.PHONY: soak
soak: build ## Churn pods and config against two replicas while breaking things (SOAK_FLAGS go to go test)
	@$(TOOLPATH) $(CONTROL_PLANE) helm >/dev/null
	go test -count=1 -timeout=0 -tags=soak -v ./test/soak $(SOAK_FLAGS)

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZ_TIME
	@git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func (Fuzz\w*).*| \1|' | while read -r package target; do \
		go test ./$$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s; \
	done

.PHONY: image
image: ## Build the container image IMAGE on BASE_IMAGE
	GOOS=linux go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/image/podfitter ./cmd/podfitter
	docker build --file Dockerfile --build-arg BASE_IMAGE=$(BASE_IMAGE) --tag $(IMAGE) dist/image

# kubectl would run the chart's uninstall hook at once, so install.yaml has no hooks.
.PHONY: generate
generate: ## Write the deep-copy code, config/crd and config/install.yaml
	go tool -modfile=tools/codegen/go.mod controller-gen object crd paths=./api/... output:crd:dir=config/crd
	@helm=$$($(TOOLPATH) helm); \
	chart=$$("$$helm" template podfitter config/chart --namespace podfitter-system --no-hooks); \
	printf '%s\n' '# Written by `make generate` from config/chart. Apply config/crd first.' \
		'apiVersion: v1' 'kind: Namespace' 'metadata:' '  name: podfitter-system' "$$chart" >config/install.yaml

.PHONY: verify
verify: ## Check that generated files are current and modules are tidy
	@checksums() { find api config -type f -exec cksum {} + | sort -k3; }; \
	before=$$(checksums); \
	$(MAKE) --no-print-directory generate; \
	diff <(echo "$$before") <(checksums) || { echo 'These files were out of date; commit them as they are now.'; exit 1; }
	@for module in $(MODULES); do \
		go -C $$module mod tidy -diff || { echo "Run: go -C $$module mod tidy"; exit 1; }; \
	done

# The linter's cache holds absolute paths, so a shared one reports another checkout's files.
.PHONY: lint
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/dist/lint-cache
lint: ## Run golangci-lint and helm lint
	@linter=$$($(TOOLPATH) golangci-lint); "$$linter" run; cd tools/certmanager; "$$linter" run
	@helm=$$($(TOOLPATH) helm); "$$helm" lint --strict --quiet config/chart
