"""The product's settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

from tests.support import services

for _name in [name for name in os.environ if name.startswith("SKILLYARD_") and "_TEST_" not in name]:
    del os.environ[_name]
os.environ["SKILLYARD_DATA_DIR"] = tempfile.mkdtemp(prefix="skillyard-tests-")
os.environ["SKILLYARD_EGRESS_ALLOW"] = "127.0.0.1"
# Tests of the model ask for it. The rest run on words, which starts at once.
os.environ["SKILLYARD_EMBEDDING_MODEL"] = "none"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if services.SCALED:
    os.environ["SKILLYARD_DATABASE_URL"] = services.shared_postgres()
atexit.register(shutil.rmtree, os.environ["SKILLYARD_DATA_DIR"], ignore_errors=True)

from console.settings import *  # noqa: E402, F403
from console.settings import ALLOWED_HOSTS, DATA_DIR, DATABASES  # noqa: E402

ALLOWED_HOSTS.append("testserver")
if not services.SCALED:
    # A file, as in production: SQLite in memory locks differently between threads.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
