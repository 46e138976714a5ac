"""The five wire formats and their dialects: a module for each, and one reader that they extend."""
