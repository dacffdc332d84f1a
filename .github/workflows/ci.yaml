name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # The long ones run weekly.
        targets: ${{ fromJSON(github.event_name == 'schedule' && '["soak", "fuzz", "conformance"]' || '["lint verify", "test demo", "e2e"]') }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      # With it the control plane is installed in seconds, and not compiled.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/podfitter
          key: tools-${{ matrix.targets }}-${{ hashFiles('tools/**/*.go', 'tools/*/go.mod') }}
      - if: matrix.targets != 'e2e'
        run: make ${{ matrix.targets }}
      # The packet tests make network namespaces, and are skipped without root.
      - if: matrix.targets == 'e2e'
        run: make e2e TEST_FLAGS='-exec "sudo --preserve-env env PATH=$$PATH HOME=$$HOME"'
