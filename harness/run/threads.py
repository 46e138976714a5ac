"""How many cores there are to use."""

import os


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """Workers share the cores, and are told their share in HARNESS_THREADS."""
    setting = os.environ.get("HARNESS_THREADS", "")
    return max(int(setting), 1) if setting.isdecimal() else core_count()
