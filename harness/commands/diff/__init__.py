"""`harness diff`: what differs between two tokenizers."""

# Importing the page registers it for the result.
from harness.commands.diff import page as page
