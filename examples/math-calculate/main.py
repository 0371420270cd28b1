"""Walks the expression's syntax tree, so nothing but arithmetic can happen."""

import ast
import math
import operator

MAX_DIGITS = 300
CONSTANTS = {"pi": math.pi, "e": math.e}


def power(base, exponent):
    # Checked first: working out 9**9**9 would take hours.
    if base and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise OverflowError
    return base**exponent


def rounded(number, digits=0):
    if abs(digits) > MAX_DIGITS:
        raise OverflowError
    return round(number, digits or None)


FUNCTIONS = {
    **{
        name: getattr(math, name)
        for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "floor", "ceil")
    },
    "abs": abs,
    "min": min,
    "max": max,
    "round": rounded,
}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def evaluate(node):
    match node:
        case ast.Constant(number) if type(number) in (int, float):
            value = number
        case ast.Name(name) if name in CONSTANTS:
            value = CONSTANTS[name]
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](evaluate(operand))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](evaluate(left), evaluate(right))
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            value = FUNCTIONS[name](*map(evaluate, arguments))
        case _:
            raise SyntaxError
    if isinstance(value, complex):
        raise ValueError
    if abs(value) > 10**MAX_DIGITS:
        raise OverflowError
    return value


def run(context, expression):
    text = expression.strip().replace("^", "**").replace("×", "*").replace("÷", "/")
    try:
        return {"expression": expression, "value": evaluate(ast.parse(text, mode="eval").body)}
    except OverflowError:
        return failed("TOO_LARGE", f"A number in it would have more than {MAX_DIGITS} digits.")
    except ZeroDivisionError:
        return failed("DIVISION_BY_ZERO", "It divides by zero.")
    except ValueError:
        return failed("UNDEFINED", "It has no value among the real numbers.")
    except (SyntaxError, TypeError, RecursionError):
        return failed("INVALID_EXPRESSION", "Use only numbers, operators and the listed functions.", True)


def failed(code, message, recoverable=False):
    return {"status": "failed", "error_code": code, "message": message, "recoverable": recoverable}
