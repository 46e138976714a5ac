"""`harness check`: expected traces, and recorded reports."""

# Importing the page registers it for the result.
from harness.commands.check import page as page
