"""SELECTOR: Selecting a Representative Benchmark Suite for Reproducible Statistical Comparison."""
