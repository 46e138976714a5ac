"""`harness extend` and `harness trim`: fitting a model's vocabulary to a corpus."""
