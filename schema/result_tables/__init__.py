"""The typed tables that analyses write, one module per family."""
