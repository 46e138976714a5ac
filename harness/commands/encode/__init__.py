"""`harness encode --corpus`: a corpus as flat files of ids, ready for a training run."""

# Importing the page registers it for the result.
from harness.commands.encode import page as page
