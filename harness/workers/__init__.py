"""Where work runs: this process, spawned workers or a cluster."""
