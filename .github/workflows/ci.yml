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

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm  # the oldest Python that we support, and Debian's Chromium
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # one check installs from a clone of the checkout
          persist-credentials: false
      - name: Let the container's user clone the runner's checkout
        run: git config --global --add safe.directory '*'
      - run: .ci/run
