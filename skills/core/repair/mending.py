"""Walking a value beside its schema, and changing only what the schema refuses."""

from typing import Any

from skills.core.jsontext import MAX_DEPTH
from skills.core.portable import keys
from skills.core.repair import names, scalars, syntax
from skills.core.repair.report import Change
from skills.core.repair.rules import Branch, Rule, type_of
from skills.core.schemas import Path
from skills.core.shapes import Shape
from skills.core.validation import Checker, check_clock, identity, unknown_fields

Mended = tuple[Any, list[Change]]


class Mender:
    def __init__(self, checker: Checker, may_complete: bool) -> None:
        self.checker = checker
        self.may_complete = may_complete

    def mend(self, value: Any, rule: Rule, shape: Shape, path: Path) -> Mended:
        check_clock()
        is_scalar = not isinstance(value, dict | list)
        if not rule.heads or len(path) > MAX_DEPTH or (is_scalar and rule.accepts(value, self.checker)):
            return value, []
        if len(rule.branches) == 1:
            return self._under(value, rule.branches[0], shape, path)
        if rule.accepts(value, self.checker) and self._all_known(value, shape, path):
            return value, []
        tried = [(branch, self._under(value, branch, shape, path)) for branch in rule.branches]
        tried = [(branch, mended) for branch, mended in tried if branch.takes(mended[0])]
        if len(tried) > 1:
            valid = [
                (branch, mended)
                for branch, mended in tried
                if branch.accepts(mended[0], self.checker) and self._all_known(mended[0], shape, path)
            ]
            tried = valid or tried
        if len({identity(mended[0]) for _branch, mended in tried}) == 1:
            return tried[0][1]
        return self._under(value, rule.common, shape, path)

    def _all_known(self, value: Any, shape: Shape, path: Path) -> bool:
        return not self.checker.closed or next(unknown_fields(shape, value, path), None) is None

    def _under(self, value: Any, branch: Branch, shape: Shape, path: Path) -> Mended:
        if isinstance(value, dict):
            return self._object(value, branch, shape, path)
        if isinstance(value, list):
            items = [self.mend(v, branch.item(i), shape.item(i), (*path, i)) for i, v in enumerate(value)]
            return [item for item, _changes in items], [c for _item, changes in items for c in changes]
        for reading, kind in scalars.readings(value, branch):
            # A number that is out of range is still read, so that the error is about the range.
            only_type = kind == "type" and not branch.takes(value) and branch.takes(reading)
            if only_type or branch.accepts(reading, self.checker):
                return reading, [Change(path, kind, type_of(reading))]
        if isinstance(value, str) and not branch.takes(value):
            return self._decoded(value, branch, shape, path)
        return value, []

    def _decoded(self, text: str, branch: Branch, shape: Shape, path: Path) -> Mended:
        if not (branch.takes({}) or branch.takes([])):
            return text, []
        try:
            value, slips = syntax.read(text, may_complete=self.may_complete, depth=len(path))
        except ValueError:
            return text, []
        if not isinstance(value, dict | list) or not branch.takes(value):
            return text, []
        value, inner = self._under(keys.restore(value, self.checker, shape), branch, shape, path)
        return value, [Change(path, "type", type_of(value)), *(Change(path, slip) for slip in slips), *inner]

    def _object(self, value: dict[str, Any], branch: Branch, shape: Shape, path: Path) -> Mended:
        # Blanks go first, to make room for a value that was sent under another name.
        blanks = [name for name in value if self._is_blank(name, value[name], branch)]
        changes = [Change((*path, name), "empty") for name in blanks]
        kept = {name: item for name, item in value.items() if name not in blanks}
        renames = self._renames(kept, branch, shape, path)
        result = {}
        for sent, item in kept.items():
            name = renames.get(sent, sent)
            if name != sent:
                changes.append(Change((*path, name), "name", sent[:100]))
                if self._is_blank(name, item, branch):
                    changes.append(Change((*path, name), "empty"))
                    continue
            inner = shape.member(name) or shape.extras
            result[name], made = self.mend(item, branch.member(name), inner, (*path, name))
            changes += made
        return result, changes

    def _is_blank(self, name: str, item: Any, branch: Branch) -> bool:
        return (
            (item is None or (isinstance(item, str) and not item.strip()))
            and name in branch.properties
            and name not in branch.required
            and not branch.properties[name].accepts(item, self.checker)
        )

    def _renames(self, value: dict[str, Any], branch: Branch, shape: Shape, path: Path) -> dict[str, str]:
        strangers = [name for name in value if shape.member(name) is None]
        if not strangers:
            return {}
        aliases = {
            name: [alias for group in rule.common.values("x-aliases") for alias in group]
            for name, rule in branch.properties.items()
        }
        closed = self.checker.closed and shape.is_closed(at_root=not path)
        closed = closed or False in branch.values("additionalProperties")
        # Where other names are welcome, one is only suspect if something required is missing.
        return {
            sent: name
            for sent, name in names.matches(strangers, aliases).items()
            if name not in value and (closed or name in branch.required)
        }
