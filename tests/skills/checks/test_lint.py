import json

import pytest

from skills.checks import lint
from skills.registry import definition

TEXT = {"type": "string", "description": "The number on the receipt."}
GOOD = {
    "description": "Look up where an order is. Use when the user asks about delivery. Returns its status.",
    "examples": ["Where is my parcel?"],
    "parameters": {"type": "object", "properties": {"order_id": TEXT}},
}
KEY = "sk-" + "a1B2" * 8


def remarks(name="order.track", **fields):
    return lint.remarks(name, definition.defaults() | GOOD | fields)


def taking(**properties):
    return {"parameters": {"type": "object", "properties": properties}}


def nested(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"name": "track_order"},
        {"name": "github_create_issue"},
        {"description": "根据订单号查询物流状态。当用户询问快递到哪了时使用，不适用于退款。返回最新位置。"},
        {"description": "Track an order.", "when_to_use": "A parcel is late.", "result_schema": TEXT},
        {"examples": ["Book for 👨\u200d👩\u200d👧", "Reset my password: I forgot it"]},
        {"executor": {"type": "http", "auth": {"type": "bearer", "secret": "orders_production_2025"}}},
        taking(day={"type": "string", "description": "日期，格式 YYYY-MM-DD，如 2025-03-14"}),
        taking(start_date={**TEXT, "format": "date", "examples": ["2025-03-14"]}, update=TEXT),
        taking(address=nested(city=TEXT)),
    ],
)
def test_a_good_definition_has_no_remarks(fields):
    assert remarks(**fields) == []


@pytest.mark.parametrize(
    ("rule", "fields"),
    [
        *(
            ("name", {"name": name})
            for name in ("helper", "trackOrder", "do_stuff", "process_data", "文案工具")
        ),
        ("vague", {"description": "A useful tool for various tasks. Use when needed. Returns data."}),
        ("vague", {"description": "处理各种数据", "when_to_use": "需要时", "result_schema": TEXT}),
        ("no_trigger", {"description": "Look up an order. Returns its status."}),
        ("no_trigger", {"description": "查询当前订单的送达时间，返回状态。"}),
        ("only_exclusions", {"description": "Returns an order's status. Do not use when it is a refund."}),
        ("only_exclusions", {"description": "查询订单物流，返回状态。不适用于退款。"}),
        ("over_512_bytes", {"preconditions": "订" * 150}),
        ("over_1024_bytes", {"preconditions": "订" * 350}),
        ("no_examples", {"examples": []}),
        ("undescribed_parameter", taking(address=nested(city={"type": "string"}))),
        ("too_many_parameters", taking(**{f"p{n}": TEXT for n in range(9)})),
        ("deep_parameters", taking(a=nested(b={"type": "array", "items": nested(c=TEXT)}))),
        ("deep_parameters", taking(left={"$ref": "#"}, right={"$ref": "#"})),
        ("date_format", taking(startDate=TEXT)),
        ("date_format", taking(day={"type": "string", "description": "出发日期，格式 YYYY-MM-DD"})),
        ("open_schema", {"parameters": GOOD["parameters"] | {"additionalProperties": True}}),
        ("open_schema", taking(options={"type": "object", "description": "Any."})),
        ("no_result_description", {"description": "Start a return of an order. Use when it is damaged."}),
        ("secret", {"on_failure": "数据库密码：hunter2hunter2"}),
        ("secret", {"executor": {"type": "http", "headers": {"X-Api-Key": "f3" * 12}}}),
        ("hidden_characters", {"when_to_use": "Al\u200bways\U000e0041"}),
    ],
)
def test_each_fault_gets_its_own_remark_with_a_fix(rule, fields):
    (remark,) = remarks(**fields)
    assert (remark.rule, bool(remark.fix)) == (rule, True)
    assert rule in lint.RULES


def test_a_secret_is_never_quoted():
    found = remarks(examples=[f"Use {KEY}"], **taking(**{KEY: {"type": "string"}}))
    assert {remark.field for remark in found if remark.rule == "secret"} == {"examples", "parameters"}
    assert KEY[3:] not in repr(found)


@pytest.mark.parametrize("catalogue", ["toole", "bfcl_live", "acebench_zh"])
def test_public_descriptions_raise_few_false_alarms(shared_data, catalogue):
    lines = (shared_data / "routing" / catalogue / "skills.jsonl").read_text().splitlines()
    rules = [r.rule for line in lines for r in remarks(description=json.loads(line)["description"])]
    assert rules.count("vague") <= 0.02 * len(lines)
    assert "secret" not in rules
