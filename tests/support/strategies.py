"""Hypothesis settings and strategies. Seeded, so that a run can be repeated."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

quick = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))

names = st.sampled_from(["a", "b", "type", "properties", "required", "密码"])
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5)
)
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)

_TYPES = st.sampled_from(["object", "array", "string", "integer", "number", "boolean", "null"])
_RULES = [
    st.fixed_dictionaries({keyword: rule})
    for keyword, rule in {
        "type": _TYPES | st.lists(_TYPES, min_size=1, unique=True),
        "enum": st.lists(scalars, min_size=1, max_size=3),
        "required": st.lists(names, unique=True, max_size=2),
        "minimum": st.integers(-2, 2),
        "maxLength": st.integers(0, 3),
        "uniqueItems": st.booleans(),
        "pattern": st.sampled_from(["^a", "[0-9]"]),
    }.items()
]


def _nested(inner):
    parts = st.one_of(
        inner.filter(lambda schema: isinstance(schema, dict)),
        st.fixed_dictionaries({"properties": st.dictionaries(names, inner, max_size=3)}),
        st.dictionaries(st.sampled_from(["items", "additionalProperties", "not", "contains"]), inner),
        st.dictionaries(
            st.sampled_from(["allOf", "anyOf", "oneOf"]), st.lists(inner, min_size=1, max_size=3)
        ),
    )
    return st.builds(lambda one, other: one | other, parts, parts)


schemas = st.recursive(st.one_of(*_RULES, st.booleans()), _nested, max_leaves=8).filter(
    lambda schema: isinstance(schema, dict)
)

_KEYWORD_TEXT = """
    type properties required items enum nullable anyOf $ref $defs $schema $id pattern patternProperties
    dependencies additionalProperties prefixItems examples default name a
"""
_KEYWORDS = st.sampled_from(_KEYWORD_TEXT.split())
_WORDS = st.sampled_from(["object", "array", "dict", "int", "List[str]", "true", "#", "#/$defs/a", "(", "a"])
# Shaped like a schema, but seldom a valid one.
would_be_schemas = st.dictionaries(
    _KEYWORDS,
    st.recursive(
        _WORDS | scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYWORDS, inner, max_size=3),
        max_leaves=8,
    ),
    max_size=3,
)
