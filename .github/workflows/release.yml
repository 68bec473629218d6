name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  MARLIN_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download
  MARLIN_RELEASE_KEY: ${{ vars.MARLIN_RELEASE_KEY }}

jobs:
  build:
    strategy:
      matrix:
        include:
          - { system: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { system: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { system: macos-latest, target: aarch64-apple-darwin }
          - { system: macos-latest, target: x86_64-apple-darwin }
          - { system: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - name: A release that can never update itself is a mistake
        run: test -n "$MARLIN_RELEASE_KEY"
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/package --artifacts=local --target=${{ matrix.target }} --tag="$GITHUB_REF_NAME"
        env:
          CODESIGN_IDENTITY: ${{ secrets.CODESIGN_IDENTITY }}
          CODESIGN_CERTIFICATE: ${{ secrets.CODESIGN_CERTIFICATE }}
          CODESIGN_CERTIFICATE_PASSWORD: ${{ secrets.CODESIGN_CERTIFICATE_PASSWORD }}
          SSLDOTCOM_USERNAME: ${{ secrets.SSLDOTCOM_USERNAME }}
          SSLDOTCOM_PASSWORD: ${{ secrets.SSLDOTCOM_PASSWORD }}
          SSLDOTCOM_CREDENTIAL_ID: ${{ secrets.SSLDOTCOM_CREDENTIAL_ID }}
          SSLDOTCOM_TOTP_SECRET: ${{ secrets.SSLDOTCOM_TOTP_SECRET }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/distrib/*.tar.gz*
            target/distrib/*-dist-manifest.json

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - uses: actions/download-artifact@v4
        with:
          path: target/distrib
          merge-multiple: true
      - run: scripts/package --artifacts=global --tag="$GITHUB_REF_NAME"
      - name: Sign the release, and check that its programs will accept that
        run: |
          sudo apt-get install -y minisign
          printf '%s\n' "$SECRET_KEY" >"$RUNNER_TEMP/release.key"
          scripts/sign-release target/distrib "${GITHUB_REF_NAME#v}" "$RUNNER_TEMP/release.key"
          minisign -V -P "$MARLIN_RELEASE_KEY" -m target/distrib/release.json
        env:
          SECRET_KEY: ${{ secrets.MARLIN_RELEASE_SECRET_KEY }}
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md target/distrib/{*.tar.gz*,*-installer.*,sha256.sum,release.json*}
        env:
          GH_TOKEN: ${{ github.token }}
