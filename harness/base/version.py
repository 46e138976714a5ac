"""The versions of the program and of the JSON that it stores."""

VERSION = "0.2.0"
SCHEMA_VERSION = 1
