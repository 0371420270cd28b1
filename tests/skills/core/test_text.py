"""JSON text, redaction and sealing."""

import json

import pytest
from cryptography.fernet import Fernet
from hypothesis import given
from hypothesis import strategies as st

from skills.core import jsontext, sealing
from skills.core.redaction import MASK, Redactor, is_sensitive
from tests.support.strategies import json_values, quick

redact = Redactor().value


@quick
@given(json_values)
def test_json_survives_a_round_trip(value):
    assert jsontext.loads(jsontext.dumps(value).encode()) == value


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"a": }', "line 2, column 6"),
        ("[1,\n]", "comma"),
        ("// note\n[]", "comment"),
        ("```json\n[]\n```", "code fence"),
        ("[NaN]", "NaN"),
        ("[1e999]", "Infinity"),
        ('{"\\ud800": 1}', "surrogate"),
        ("[" * 65 + "]" * 65, "nested"),
        ("[" * 100_000, "nested"),
        (b'"\xff"', "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_that_could_not_be_stored_is_refused_with_the_cause(text, reason):
    with pytest.raises(ValueError, match=reason):
        jsontext.loads(text)


def test_lenient_parsing_mends_instead():
    assert jsontext.loads('[NaN, "\\ud800"]', lenient=True) == [None, "\ufffd"]


def test_a_digest_ignores_the_order_of_keys_only():
    assert jsontext.digest({"a": 1, "b": 2}) == jsontext.digest({"b": 2, "a": 1})
    assert jsontext.digest([1, 2]) != jsontext.digest([2, 1])


@quick
@given(st.text(st.sampled_from("a订\x00\ud800")), st.integers(1, 10))
def test_storable_text_fits_its_column(text, limit):
    stored = jsontext.storable(text, limit)
    assert len(stored) == min(len(text), limit)
    assert b"\x00" not in stored.encode()


@pytest.mark.parametrize("name", ["password", "apiKey", "X-Auth-Token", "client_secret", "token", "登录密码"])
def test_credentials_are_known_by_name(name):
    assert is_sensitive(name)


@pytest.mark.parametrize("name", ["max_tokens", "next_page_token", "keyword", "passenger", "secretary"])
def test_ordinary_names_are_left_alone(name):
    assert redact({name: "x"}) == {name: "x"}


@quick
@given(json_values)
def test_a_credential_is_masked_at_any_depth_and_inside_json_text(beside):
    value = {"users": [{"other": beside, "password": 'correct "horse'}]}
    for form in (value, json.dumps(value), json.dumps(value)[:-4]):
        assert "horse" not in str(redact(form))
        assert MASK in str(redact(form))
    assert value["users"][0]["password"] == 'correct "horse'


@pytest.mark.parametrize("text", ["{'password': 'a horse', 1 2", "x=1&api_key=horse&y=2", "{token: 'horse'}"])
def test_a_credential_is_masked_in_text_that_is_not_json(text):
    assert "horse" not in redact(text)


def test_prose_about_credentials_stays():
    assert redact(text := "Bad password: use 8 characters, max_tokens=5") == text


@quick
@given(st.text("ab'\"\\/ +中", min_size=6))
def test_a_secret_is_masked_however_a_program_prints_it(secret):
    redactor = Redactor()
    redactor.add(secret)
    for printed in (repr(secret), json.dumps(secret), repr(secret.encode())):
        assert MASK in redactor.text(printed)


def test_sealed_values_outlive_a_change_of_key(settings):
    sealed = sealing.seal({"order": "A1"})
    settings.ENCRYPTION_KEYS = (Fernet.generate_key().decode(), *settings.ENCRYPTION_KEYS)
    assert sealing.unseal(sealed) == {"order": "A1"}
