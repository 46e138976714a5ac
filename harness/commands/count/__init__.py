"""`harness count`: the tokens of a pipe, some files or a repository, and nothing else."""
