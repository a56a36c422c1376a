"""The DuckDB settings under which every archive is opened."""

# Even read-only, a received file's views could otherwise read local files and load extensions.
SETTINGS = {
    "enable_external_access": "false",
    "autoload_known_extensions": "false",
    "autoinstall_known_extensions": "false",
    "allow_persistent_secrets": "false",
    "python_enable_replacements": "false",
    "storage_compatibility_version": "v1.2.0",
}
