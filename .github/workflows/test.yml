# The README's commands, on fresh machines.
name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: ./run demo
      - run: ./run exercise 1 solution && ./run exercise 1
      - run: ./run test
      - run: build/milgrad check apps/examples/bags.csv
      - run: build/milgrad cv apps/examples/cohort --labels apps/examples/labels.csv --folds 4
