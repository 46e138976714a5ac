"""`harness extend`: add tokens for a new language to a vocabulary that a model already has."""

# Importing the page registers it for the result.
from harness.commands.extend import page as page
