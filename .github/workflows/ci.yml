name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-slow, test-strict, test-portable, lint, apps, test-browser, test-certify]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: matrix.target == 'apps' || matrix.target == 'test-slow'
        run: sudo apt-get update && sudo apt-get install --yes openssh-server python3-gi rlwrap ruby screen tmux vim zsh
      - run: make ${{ matrix.target }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make test

  release:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist/

  cells:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      list: ${{ steps.list.outputs.cells }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup
      - id: list
        name: Take the matrix from targets/
        run: |
          cells=$(.venv/bin/python -m tools.matrix --list)
          echo "cells=$cells" >> "$GITHUB_OUTPUT"

  matrix:
    name: ${{ matrix.cell.name }}
    needs: cells
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        cell: ${{ fromJSON(needs.cells.outputs.list) }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.cell.python }}
      - run: make matrix ARGS="$CELL"
        env:
          CELL: ${{ matrix.cell.name }}

  matrix-all:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.15
            3.14
            3.13
            3.12
            3.11
      - run: make matrix-all ARGS="--shard ${{ matrix.shard }}/${{ strategy.job-total }}"
