"""Finding the requests, the replies and the usage in the records of a log, by their shape."""
