name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  run:
    name: ${{ matrix.steps }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        steps:
          - scripts format lint doc features benchmarks
          - readme packages
          - alone
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ strategy.job-index }}
      - run: .ci/run tools ${{ matrix.steps }}

  # The test vectors and data lie outside this repository, in the one that this variable names.
  integration:
    if: vars.SHARED_REPOSITORY != ''
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      STRATAL_SHARED: ${{ github.workspace }}/shared
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_REPOSITORY }}
          path: shared
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run tools integration
