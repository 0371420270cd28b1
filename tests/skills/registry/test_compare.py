from hypothesis import given, settings
from hypothesis import strategies as st

from skills.registry.compare import compare, diff_text

TEXTS = st.text() | st.text("ab 订单,\n")


def test_words_are_compared_whole_and_a_rewrite_is_one_piece():
    assert diff_text("Track the old parcel now", "Track the new order now") == [
        ("same", "Track the "),
        ("removed", "old parcel"),
        ("added", "new order"),
        ("same", " now"),
    ]


def test_chinese_is_compared_by_character_beside_whole_latin_words():
    assert diff_text("查询SKU库存", "查看SKUs库存") == [
        ("same", "查"),
        ("removed", "询SKU"),
        ("added", "看SKUs"),
        ("same", "库存"),
    ]


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_both_texts_can_be_rebuilt_from_the_pieces(old, new):
    pieces = diff_text(old, new)

    assert "".join(text for op, text in pieces if op != "added") == old
    assert "".join(text for op, text in pieces if op != "removed") == new


def test_json_is_compared_by_line_and_equal_fields_are_left_out():
    (change,) = compare({"domain": "a", "policy": {"retries": 1}}, {"domain": "a", "policy": {"retries": 2}})

    assert (change.field, change.is_text) == ("policy", False)
    assert [text.strip() for op, text in change.pieces if op != "same"] == ['"retries": 1', '"retries": 2']
