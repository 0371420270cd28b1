import io
import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from skills.calls.models import Call
from skills.core.errors import Invalid
from skills.importers.history import files
from skills.importers.history.moments import Calendar

AT = datetime(2025, 3, 14, 13, 30, tzinfo=UTC)
CSV = (
    "id,at,skill,status,latency_ms,query\n1,2025-03-14T13:30:00Z,天气查询,success,12.5,明天北京的天气怎么样\n"
)
RECORD = {"id": 1, "at": AT.isoformat(), "skill": "天气查询", "status": "success", "latency_ms": 12.5}
LINE = json.dumps({**RECORD, "query": "明天北京的天气怎么样"}, ensure_ascii=False)


def read(data):
    return list(files.read(io.BytesIO(data.encode() if isinstance(data, str) else data), Calendar()))


@pytest.mark.parametrize(
    "data",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk")),
        CSV.replace(",", ";").replace("12.5", "12,5").replace("\n", "\r\n"),
        CSV.replace(",", "\t").replace("\n", "\r"),
        "Calls, March\n\n" + CSV.replace("\n", "\n,,,\n"),
        CSV.replace("id,at,skill", "Call ID, Timestamp ,Tool Name").replace("success", "OK"),
        CSV.replace(",at,", ",Date,Time,").replace("T13:30:00Z", ",1:30 PM"),
        LINE,
        f"\ufeff\n{LINE}\r\n\r\n",
        f"[{LINE}]",
        f'{{"count": 1, "results": [{LINE}]}}',
        json.dumps(json.loads(LINE), indent=2),
    ],
)
def test_exports_read_alike(data):
    (call,) = read(data)
    assert (call.id, call.at, call.skill, call.status) == ("1", AT, "天气查询", "success")
    assert (call.latency_ms, call.query) == (12.5, "明天北京的天气怎么样")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_file_larger_than_the_window(encoding):
    calls = read(f"[{','.join([LINE] * 20_000)}]".encode(encoding))
    assert (len(calls), {call.skill for call in calls}) == (20_000, {"天气查询"})


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14 21:30:00+08:00",
        "2025-03-14 13:30:00 UTC",
        "2025/3/14 13:30",
        "2025年3月14日 13:30",
        "14.03.2025 13:30",
        "14/03/25 13:30",
        "3/14/2025 1:30:00 PM",
        "Fri, 14 Mar 2025 08:30:00 -0500",
        "Mar 14, 2025 @ 13:30:00.000",
        "1741959000",
        "1741959000000",
        "1741959000.0",
    ],
)
def test_times(text):
    assert Calendar().read(text) == AT


def test_an_ambiguous_date_needs_an_order(send):
    data = CSV.replace("2025-03-14T13:30:00Z", "01/02/2025 08:00").encode()
    (error,) = send(data)["errors"]
    assert error["place"] == "line 2"
    assert "ambiguous" in error["reason"]
    send(data, zone="Mars", status=400)
    send(data, date_order="dmy", zone="Asia/Shanghai")
    assert Call.objects.get().at == datetime(2025, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty"),
        (CSV.replace("status", "mood"), "lacks these columns: status"),
        (f"[{LINE},\n{LINE[:20]}", "line 2"),
        (CSV + '2,2025-03-14,a,ok,1,"open\n' + "3,2025-03-14,a,ok,1,b\n" * 3, "Line 3 opens a quote"),
        (b"PK\x03\x04", "Save it as CSV"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_whole(data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("cells", "last"),
    [(["2,5", "1.500"], 1500), (["2.5", "1,500"], 1500), (["2,5", "1,500"], 1.5), (["1.2 s"], 1200)],
)
def test_other_rows_tell_the_decimal_mark(cells, last):
    rows = "".join(f"1;2025-03-14;a;ok;{cell}\n" for cell in cells)
    assert read(f"id;at;skill;status;latency\n{rows}")[-1].latency_ms == last


def test_a_broken_line_costs_only_itself():
    assert [hasattr(entry, "id") for entry in read(f"{LINE}\n{LINE[:30]}\n{LINE}")] == [True, False, True]


def test_the_pages(client, people):
    client.force_login(people.admin)
    data = CSV.replace("天气查询", "<b>x") + "2,never,a,ok\n"
    answer = client.post("/calls/import", {"file": SimpleUploadedFile("calls.csv", data.encode())})
    assert "1 imported, 0 already there, 1 failed" in answer.text
    listed = client.get("/calls/unregistered").text
    assert "&lt;b&gt;x" in listed
    assert "<b>x" not in listed + answer.text
    assert "/calls/unregistered" in client.get("/calls").text
