"""Server time of the analytics pages with 1,000 skills, as the log grows tenfold.

Run `python benchmarks/pages.py [CALLS]`, by default a million. The calls are made up, spread over 30 days,
and go through the product's own counting. The database is SQLite in a temporary folder.
"""

import os
import random
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

SKILLS, DAYS = 1000, 30
PAGES = [
    *(
        "/",
        "/skills",
        "/skills/skill_0",
        "/calls",
        "/calls?status=failures",
        "/analytics",
        "/analytics?days=90",
    ),
    *(f"/analytics?{query}" for query in ("by=version", "by=caller", "domain=domain_0", "skill=skill_0")),
]


def catalogue():
    from skills import approval
    from skills.access import principals
    from skills.access.models import Principal
    from skills.registry import drafts

    system = Principal.system("benchmark")
    fields = ({"description": "Made up.", "domain": f"domain_{n % 20}"} for n in range(SKILLS))
    ids = [drafts.register(system, f"skill_{n}", own).pk for n, own in enumerate(fields)]
    approval.submit(system, ids, "A benchmark.")
    agents = [principals.create_principal(system, f"agent_{n}", ["agent"]) for n in range(20)]
    return approval.approve(system, ids), agents, principals.create_principal(system, "admin", ["admin"])


def log(count, versions, agents, chance):
    """Popularity follows Zipf's law. Rows are written by hand, since the ORM would take most of the time."""
    from django.db import connection, transaction
    from django.utils import timezone

    from skills.calls.models import Call

    fields, blank = Call._meta.concrete_fields, Call(source="rest")
    row = {
        field.column: field.get_db_prep_save(getattr(blank, field.attname), connection) for field in fields
    }
    insert = f"INSERT INTO skills_call ({', '.join(map(connection.ops.quote_name, row))}) "
    insert += f"VALUES ({', '.join(['%s'] * len(row))})"
    start = timezone.now().replace(tzinfo=None) - timedelta(days=DAYS)

    def rows():
        for n, version in enumerate(chance.choices(versions, [1 / (n + 1) for n in range(SKILLS)], k=count)):
            failed = chance.random() < 0.05
            own = {
                "id": f"{count:012x}{n:020x}",
                "at": str(start + timedelta(days=DAYS * n / count)),
                "skill_id": version.skill_id,
                "skill_name": version.skill.name,
                "version_id": version.pk,
                "caller_id": chance.choice(agents).pk,
                "status": "failed" if failed else "success",
                "error_code": "TIMEOUT" * failed,
                "latency_ms": chance.lognormvariate(5, 0.8),
            }
            yield list((row | own).values())

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(insert, rows())


def timed(client, path):
    started = time.perf_counter()
    assert client.get(path, HTTP_HOST="localhost").status_code == 200
    return (time.perf_counter() - started) * 1000


def measure(most):
    from django.test import Client

    from analytics.rollups import counting
    from console.runtime import database

    database.prepare()
    versions, agents, admin = catalogue()
    client, chance, columns = Client(), random.Random(0), []
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    for count in (most // 10, most - most // 10):
        log(count, versions, agents, chance)
        started = time.perf_counter()
        counting.catch_up()
        print(f"Counted {count:,} calls in {time.perf_counter() - started:.0f} s", flush=True)
        columns.append([median(timed(client, path) for _ in range(5)) for path in PAGES])
    print(f"| Page | {most // 10:,} calls | {most:,} calls |\n|---|---|---|")
    for path, few, many in zip(PAGES, *columns, strict=True):
        print(f"| `{path}` | {few:.0f} ms | {many:.0f} ms |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "console.settings", "SKILLYARD_EMBEDDING_MODEL": "none"}
        os.environ.setdefault("SKILLYARD_DATA_DIR", folder)
        sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
        import django

        django.setup()
        measure(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
