"""Ways to choose a better vocabulary than plain BPE does, each in a short, readable version.

`harness.bpe.fast.method_trainer` runs the same methods quickly, and must give the same models.
"""
