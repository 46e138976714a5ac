"""What the commands that work on a corpus share: their options, the study and the runner."""
