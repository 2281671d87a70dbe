import os
import zlib

from hypothesis import HealthCheck, settings

if "PYTEST_XDIST_WORKER" in os.environ:  # Idle threads must not spin on another worker's core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """CYCLUST_ONE_IN=3 keeps the first case of each test, and a fixed third of the others."""
    one_in, salt = int(os.environ.get("CYCLUST_ONE_IN", 1)), os.environ.get("CYCLUST_ISA", "")
    firsts = {item.nodeid.partition("[")[0]: item for item in reversed(items)}
    items[:] = [
        item
        for item in items
        if firsts[item.nodeid.partition("[")[0]] is item
        or zlib.crc32((salt + item.nodeid).encode()) % one_in == 0
    ]
