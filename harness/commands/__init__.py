"""One module or folder for each command, holding its job, its result and its page."""
