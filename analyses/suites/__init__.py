"""Choosing benchmark suites, and comparing algorithms on them."""
