"""Tables, views, macros, record types and migrations."""
