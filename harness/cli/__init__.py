"""Flags to job to renderer. The only code that prints or exits."""
