"""What a log of requests costs, model by model."""

# Importing the page registers it.
from harness.commands.bill import page as page
