name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/test

  # The end-to-end tests need Linux. The demo drives each runner's own Chrome through the real binary.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo clippy --workspace --all-targets --locked -- --deny warnings
      - run: cargo test --workspace --locked
      - run: cargo build --release --locked
      - run: target/release/marlin demo
      - name: Start the daemon with the default display, call a tool, and stop it
        run: |
          target/release/marlin tool navigate '{"url": "data:text/html,<button>Hello</button>"}' | grep 'button "Hello"'
          target/release/marlin status
          target/release/marlin stop
