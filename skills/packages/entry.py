"""Finding what a package runs, by reading its source. Nothing is executed."""

import ast
import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from skills.packages.contents import Files

MAX_SOURCE_BYTES = 1024 * 1024
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def find(files: Files, named: str = "") -> str:
    """The entry point as `main.py:Name`. Raises ValueError with a message for the author."""
    path, name = _split(files, named.strip())
    if path not in files:
        raise ValueError(_("The package has no %(file)s beside its skill.yaml.") % {"file": path})
    nodes = list(_top_level(_parse(path, files[path])))
    names = {bound for node in nodes for bound in _bound_by(node)}
    classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
    name = name or ("run" if "run" in names else _only_class(path, classes))
    facts = {"file": path, "name": name}
    if name not in names:
        raise ValueError(_("%(file)s does not define %(name)s.") % facts)
    if name in classes and not classes[name].bases and not _executes(classes[name]):
        raise ValueError(_("The class %(name)s in %(file)s has no method execute(params).") % facts)
    functions = {node.name: node for node in nodes if isinstance(node, _FUNCTIONS)}
    if name in functions and not _takes_context(functions[name]):
        raise ValueError(_("%(name)s in %(file)s must take the context as its first argument.") % facts)
    return f"{path}:{name}"


def _split(files: Files, named: str) -> tuple[str, str]:
    named = named.removeprefix("./").removesuffix(".execute")
    if named.endswith(".py"):
        return named, ""
    found = re.fullmatch(r"(?:(.+?)(?:\.py)?(?:::?|\.))?(\w*)", named)
    if not found:
        raise ValueError(_("Name the class as Name or main:Name, not as %(text)s.") % {"text": named[:80]})
    module, name = found[1] or "main", found[2]
    path = module.replace(".", "/") + ".py"
    return path if path in files else "main.py", "" if (module, name) == ("main", "main") else name


def _parse(path: str, source: bytes) -> ast.Module:
    if len(source) > MAX_SOURCE_BYTES:
        limits = {"file": path, "limit": MAX_SOURCE_BYTES >> 20}
        raise ValueError(_("%(file)s may hold %(limit)d MiB at most.") % limits)
    try:
        return ast.parse(source, path)
    except SyntaxError as error:
        facts = {"file": path, "line": error.lineno or 1, "cause": error.msg}
        raise ValueError(_("%(file)s has a syntax error at line %(line)d: %(cause)s.") % facts) from None
    except (ValueError, RecursionError, MemoryError):
        raise ValueError(_("%(file)s is not Python source in UTF-8.") % {"file": path}) from None


def _top_level(module: ast.Module) -> Iterator[ast.AST]:
    """Also what stands under `if` or `try`."""
    waiting: list[ast.AST] = [module]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            waiting.extend(ast.iter_child_nodes(node))


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id


def _takes_context(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    takes = function.args
    return bool(takes.posonlyargs or takes.args or takes.vararg or function.decorator_list)


def _executes(node: ast.ClassDef) -> bool:
    return any("execute" in _bound_by(part) for part in ast.walk(node))


def _only_class(path: str, classes: dict[str, ast.ClassDef]) -> str:
    bases = {base.id for node in classes.values() for base in node.bases if isinstance(base, ast.Name)}
    found = sorted(name for name, node in classes.items() if _executes(node) and name not in bases)
    if len(found) > 1:
        reason = _(
            "%(file)s has several classes with execute: %(names)s. Name one under class in skill.yaml."
        )
        raise ValueError(reason % {"file": path, "names": ", ".join(found[:10])})
    if not found:
        reason = _("%(file)s needs a function run(context, **kwargs), or a class with execute(params).")
        raise ValueError(reason % {"file": path})
    return found[0]
