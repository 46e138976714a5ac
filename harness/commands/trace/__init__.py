"""`harness trace`: a BPE worked round by round."""

# Importing the page registers it for the result.
from harness.commands.trace import page as page
