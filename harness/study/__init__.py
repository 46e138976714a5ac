"""What the commands that work on a corpus share: the request, and the study that runs it."""
