"""`harness sweep`: each trainer at several vocabulary sizes."""
