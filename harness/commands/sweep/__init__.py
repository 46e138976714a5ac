"""`harness sweep`: each trainer at several vocabulary sizes."""

# Importing the page registers it for the result.
from harness.commands.sweep import page as page
