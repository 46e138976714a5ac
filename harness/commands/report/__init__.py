"""The report that `compare` and `cost` share."""

# Importing the page registers it for the result.
from harness.commands.report import page as page
