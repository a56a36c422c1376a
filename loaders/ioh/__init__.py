"""IOHprofiler's logs."""
