VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= keepwarm:$(VERSION)
CONTAINER_TOOL ?= docker
# Where make dist and make installer write, and the systems that make dist builds for.
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/conda/bin:$(PATH)

LDFLAGS := -s -w -X github.com/keepwarm/keepwarm/internal/cli.version=$(VERSION)
GENERATED := api config/crd config/rbac config/schemas config/chart/files config/monitoring docs/api.md
# These measure time, so each gets the machine to itself.
TIMED_PACKAGES := ./internal/warmer/... ./test/e2e/... ./test/faults/... ./test/install/... ./test/topology/...
BENCH ?= $(notdir $(wildcard hack/bench/*))

.PHONY: help tools build generate demo dev test test-wordpress record soak bench lint lint-php verify image installer dist

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

tools: ## Install the servers and programs that the other targets need into .tools.
	@hack/tools.sh

build: ## Build bin/keepwarm.
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/keepwarm .

generate: ## Regenerate deep copies, CRDs, RBAC, JSON schemas, docs/api.md and the chart's copies.
	go tool controller-gen object crd rbac:roleName=keepwarm paths='./api/...;./controllers/...' \
		output:crd:dir=config/crd/bases output:rbac:dir=config/rbac
	go run ./hack/generate

demo: ## Compare a rebuild-on-miss key with a warmed one, on real servers.
	@hack/tools.sh demo
	@go build -o bin/demo ./hack/demo && exec bin/demo $(ARGS)

dev: ## Run the demo's servers and the operator until Ctrl-C.
	@hack/tools.sh demo
	@go build -o bin/demo ./hack/demo && exec bin/demo -dev $(ARGS)

test: ## Run the tests that need no PHP.
	@hack/tools.sh test
	go test -race $$(go list ./... | grep -vxF -f <(go list $(TIMED_PACKAGES)))
	go test -race -p 1 -timeout 20m $(TIMED_PACKAGES)

test-wordpress: ## Run the tests against PHP and WordPress. WP_DIR and KEEPWARM_DROP_IN pick other ones.
	@hack/tools.sh test wordpress
	hack/test-tag.sh wordpress -timeout 30m

record: ## Record WordPress's answers anew, for make test to check against.
	@hack/tools.sh test wordpress
	KEEPWARM_RECORD=1 hack/test-tag.sh wordpress -timeout 30m

soak: ## Run the long tests.
	@hack/tools.sh test
	hack/test-tag.sh soak -timeout 90m

bench: ## Run each program in hack/bench, or those named by BENCH.
	@hack/tools.sh test wordpress
	for name in $(BENCH); do echo "== $$name"; go run ./hack/bench/$$name $(ARGS); done

lint: ## Check the Go code, with every build tag, and the shell scripts.
	@hack/tools.sh lint
	go vet -tags wordpress,soak ./...
	golangci-lint run ./...
	shellcheck .ci/run $$(git ls-files '*.sh')

lint-php: ## Check the PHP code's syntax and style.
	@hack/tools.sh wordpress
	git ls-files '*.php' | xargs -n 1 php -l >/dev/null
	phpcs -q

verify: ## Fail if go.mod or a generated file is out of date.
	go mod tidy -diff
	@digest() { find $(GENERATED) -type f -exec cksum {} + | sort -k 3; }; before=$$(digest); \
	$(MAKE) --no-print-directory generate; \
	diff <(echo "$$before") <(digest) || { echo 'These were out of date: commit what make generate wrote.'; exit 1; }

image: ## Build IMAGE. Flags such as --platform and --push go in ARGS.
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) -t $(IMAGE) $(ARGS) .

installer: ## Write dist/install.yaml, which installs IMAGE, and dist/crds.yaml.
	@hack/tools.sh installer
	@mkdir -p $(DIST)
	kubectl kustomize config/default | sed 's|image: keepwarm:.*|image: $(IMAGE)|' >$(DIST)/install.yaml
	kubectl kustomize config/crd >$(DIST)/crds.yaml

dist: installer ## Write the release archives, the installer and their checksums to dist.
	LDFLAGS='$(LDFLAGS)' hack/dist.sh $(DIST) $(VERSION) $(PLATFORMS)
