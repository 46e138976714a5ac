"""`harness encode --corpus`: a corpus as flat files of ids, ready for a training run."""
