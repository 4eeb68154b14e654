"""One module per output format: `encode` runs in a worker, `write` takes its pieces in order."""
