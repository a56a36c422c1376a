"""One folder per input format: bytes in, column batches out, no database."""
