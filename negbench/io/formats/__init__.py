"""One module per layout of file. Each cuts a file into blocks that parse on their own."""
