import pytest

from skills.executors.base import Failure, Outcome
from skills.executors.sandbox.answers import interpret


def failure_of(run, code):
    with pytest.raises(Failure) as raised:
        run(code)
    return raised.value


def test_values_that_are_not_json_are_converted(run):
    code = """
        import dataclasses, datetime, decimal, enum
        @dataclasses.dataclass
        class Point:
            x: int
        class Broken:
            def __str__(self): raise RuntimeError
        def run(context):
            loop = []
            loop.append(loop)
            return [
                float("nan"), b"a\\xff", "\\0\\ud800", {10, 2}, datetime.date(2024, 1, 2),
                decimal.Decimal("1.10"), {(1, 2): 1, 3: 4}, Point(1), enum.Enum("E", "a").a,
                (n for n in range(2)), loop, Broken(), 10**5000,
            ]
    """
    assert run(code) == [
        *(None, "a\ufffd", "\0\ufffd", [2, 10], "2024-01-02", "1.10"),
        *({"(1, 2)": 1, "3": 4}, {"x": 1}, 1, [0, 1], ["[circular]"], "<Broken>", "1" + "0" * 5000),
    ]


def test_what_is_printed_goes_to_the_log_up_to_a_limit(run):
    code = """
        def run(context):
            print('{"op": "return", "result": "printed"}')
            context.log("seen", rows=2)
            context.log.warning("%d left", 3)
            print("x" * 5_000_000)
            return [context.caller, context.session]
    """
    assert run(code) == ["agent", "s1"]
    log = run.job.notes.log
    assert log[:3] == ['{"op": "return", "result": "printed"}', "seen rows=2", "WARNING 3 left"]
    assert "dropped" in log[-1]
    assert len("".join(log)) < 100_000


def test_an_exception_keeps_its_trace_out_of_the_message(run):
    failure = failure_of(run, "def run(context):\n    raise KeyError('city')")
    assert (failure.code, failure.kind, failure.recoverable) == ("SKILL_ERROR", "environment", False)
    assert failure.message == "KeyError: 'city'"
    assert 'main.py", line 2' in failure.detail


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("__import__('os')._exit(3)", "SKILL_ERROR", "exit status 3"),
        ("exit(4)", "SKILL_ERROR", "SystemExit: 4"),
        ("return 'x' * (17 << 20)", "RESULT_TOO_LARGE", "16 MiB"),
        ("context.secrets['key']", "SKILL_ERROR", "not declared"),
        ("context.shared_store('notes').get('a')", "SKILL_ERROR", "not declared"),
    ],
)
def test_other_endings_are_explained(run, body, code, words):
    failure = failure_of(run, f"def run(context): {body}")
    assert failure.code == code
    assert words in failure.message


@pytest.mark.parametrize(
    "members",
    [
        "def execute(self, params): return [params, self.context.caller]",
        "async def execute(self, params, context): return [params, context.caller]",
        "def __init__(self, context): self.who = context.caller\n def execute(self, p): return [p, self.who]",
    ],
)
def test_a_class_gets_the_parameters_and_can_have_the_context(run, members):
    assert run(f"class Skill:\n {members}", {"a": 1}) == [{"a": 1}, "agent"]


@pytest.mark.parametrize(
    "value",
    [{"status": "shipped"}, {"status": "failed", "order": 7}, {"status": "ok"}, {"status": []}, [1], None],
)
def test_data_with_a_status_is_a_plain_value(value):
    assert interpret(value) == value


def test_a_skill_can_give_its_own_status():
    assert interpret({"status": "partial", "result": [1]}) == Outcome("partial", [1])
    assert interpret({"status": "no_data", "message": "None."}) == Outcome("no_data", None)
    own = {"status": "failed", "error_code": "SOLD_OUT", "message": "Gone.", "recoverable": True}
    for extra, kind in (({}, "business"), ({"error_class": "environment"}, "environment")):
        with pytest.raises(Failure) as raised:
            interpret(own | extra)
        assert raised.value == Failure("SOLD_OUT", "Gone.", kind, recoverable=True)
