"""What the commands do: plain functions that return frozen results."""
