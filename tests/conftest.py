import os

import pytest
from hypothesis import HealthCheck, settings

from tests.outside import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A slow download is no fault of the code. Tests of the timeout set their own.
os.environ.setdefault("HARNESS_TIMEOUT", "120")
if SHARED.exists():
    os.environ.setdefault("HARNESS_MIRROR", str(SHARED / "mirror"))
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(SHARED / "tiktoken"))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
