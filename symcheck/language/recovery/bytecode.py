"""Expressions from bytecode, for code with no source: the prompt, `python -c` and `exec`.

Whatever is not plain arithmetic, calls and assignments becomes `UNKNOWN`.
"""

import ast
import dis
import inspect
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

from symcheck.errors import Unsupported
from symcheck.language.recovery.bindings import EACH, END, UNKNOWN, Binding
from symcheck.language.recovery.digits import refuse_if_folded

_SILENT = ("PUSH_NULL", "PRECALL", "EXTENDED_ARG", "NOP", "RESUME", "GET_ITER", "NOT_TAKEN")
_UNARY = {"UNARY_NEGATIVE": ast.USub, "UNARY_INVERT": ast.Invert}


@dataclass
class Listing:
    """A place in it is an instruction's offset."""

    calls: dict[int, ast.Call] = field(default_factory=dict)
    bindings: list[Binding] = field(default_factory=list)
    result: ast.expr | None = None  # what it returns, if it never branches


@dataclass(frozen=True)
class _Item:
    """A value on the stack, or a part of it."""

    value: ast.expr
    path: tuple[int | None, ...] = ()


@lru_cache(maxsize=1 << 9)
def listing_of(code: CodeType) -> Listing:
    reader = _Reader(code)
    for step in dis.get_instructions(code):
        if step.is_jump_target and step.opname != "FOR_ITER":
            reader.stack.clear()
        reader.take(step)
    return reader.listing


def decompiled(code: CodeType) -> ast.FunctionDef | None:
    """A function that only assigns and returns."""
    listing = listing_of(code)
    is_variadic = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    if listing.result is None or is_variadic or any(each.path for each in listing.bindings):
        return None
    parameters = ", ".join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    (function,) = ast.parse(f"def function({parameters}): pass").body
    assert isinstance(function, ast.FunctionDef)
    stores = (ast.Assign([ast.Name(b.name, ast.Store())], b.value) for b in listing.bindings)
    function.body = [*stores, ast.Return(listing.result)]
    return function


def decompiled_lambda(code: CodeType) -> ast.FunctionDef | None:
    """Only if nothing of it is left out, so that it can run in the lambda's place."""
    node = decompiled(code) if code.co_name == "<lambda>" and not code.co_kwonlyargcount else None
    is_whole = node and not any(part is UNKNOWN for part in ast.walk(node))
    return node if is_whole else None


class _Reader:
    def __init__(self, code: CodeType) -> None:
        self.code, self.listing = code, Listing()
        self.stack: list[_Item] = []  # only its top: what lies below is unknown
        self.keywords: tuple[str, ...] = ()
        self.module = ""
        self.branched = False

    def take(self, step: dis.Instruction) -> None:
        name, argument, place = step.opname, step.argval, (step.offset, 0)
        if name in _SILENT:
            return
        if name == "KW_NAMES":
            self.keywords = self.code.co_consts[step.arg or 0]
        elif name in ("STORE_NAME", "STORE_FAST", "STORE_GLOBAL", "STORE_DEREF"):
            item, until = self._item(), place if self.branched else END
            module = self.module if isinstance(item.value, _Imported) else ""
            value = item.value
            self.listing.bindings.append(Binding(argument, place, value, item.path, until, module))
        elif name == "RETURN_VALUE" and not self.branched:
            (self.listing.result,) = self._pop(1)
        elif name == "FOR_ITER":
            self.stack, self.branched = [_Item(self._pop(1)[0], (EACH,))], True
        elif name == "UNPACK_SEQUENCE":
            whole = self._item()
            self.stack += [_Item(whole.value, (*whole.path, k)) for k in range(argument)][::-1]
        elif name == "SWAP" and len(self.stack) >= argument:
            self.stack[-1], self.stack[-argument] = self.stack[-argument], self.stack[-1]
        elif name == "IMPORT_NAME":
            self.stack, self.module = [], argument
        elif name == "MAKE_FUNCTION" and not argument:
            self._pop(1)
            self.stack.append(_Item(UNKNOWN))
        elif (values := self._results(step)) is not None:
            self.stack += map(_Item, values)
        else:
            self.stack.clear()
            self.branched |= "JUMP" in name

    def _results(self, step: dis.Instruction) -> list[ast.expr] | None:
        name, argument = step.opname, step.argval
        match name:
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                return [_constant(step)]
            case "IMPORT_FROM":
                return [_Imported(argument, ast.Load())]
            case "LOAD_ATTR" | "LOAD_METHOD":
                return [ast.Attribute(self._pop(1)[0], argument, ast.Load())]
            case "LOAD_NAME" | "LOAD_GLOBAL" | "LOAD_DEREF":
                return [ast.Name(argument, ast.Load())]
            case _ if name.startswith("LOAD_FAST"):
                names = argument if isinstance(argument, tuple) else (argument,)
                return [ast.Name(each, ast.Load()) for each in names]
            case "BINARY_SUBSCR" | "BINARY_OP" if step.argrepr in ("", "[]"):
                owner, key = self._pop(2)
                return [ast.Subscript(owner, key, ast.Load())]
            case "BINARY_OP" | "COMPARE_OP":
                return [_operation(step, *self._pop(2))]
            case _ if name in _UNARY:
                return [ast.UnaryOp(_UNARY[name](), self._pop(1)[0])]
            case "BUILD_TUPLE":
                return [ast.Tuple(self._pop(argument), ast.Load())]
            case "BUILD_LIST":
                return [ast.List(self._pop(argument), ast.Load())]
            case "BUILD_SLICE":
                return [ast.Slice(*self._pop(argument))]
            case "CALL" | "CALL_KW":
                return [self._call(step)]
        return None

    def _call(self, step: dis.Instruction) -> ast.Call:
        keywords, self.keywords = self.keywords, ()
        if step.opname == "CALL_KW":
            keywords = getattr(self._pop(1)[0], "value", ())
        callee, *args = self._pop(step.argval + 1)
        count = len(args) - len(keywords)
        call = ast.Call(callee, args[:count], list(map(ast.keyword, keywords, args[count:])))
        self.listing.calls[step.offset] = call
        return call

    def _item(self) -> _Item:
        return self.stack.pop() if self.stack else _Item(UNKNOWN)

    def _pop(self, count: int) -> list[ast.expr]:
        return [self._item().value for _ in range(count)][::-1]


class _Imported(ast.Name):
    pass


class Refused(ast.Name):
    """A part that no line may hold. Its `id` says why."""


def _constant(step: dis.Instruction) -> ast.expr:
    try:
        refuse_if_folded(step)
    except Unsupported as obstacle:
        return Refused(str(obstacle), ast.Load())
    return UNKNOWN if isinstance(step.argval, CodeType) else ast.Constant(step.argval)


def _operation(step: dis.Instruction, left: ast.expr, right: ast.expr) -> ast.expr:
    sign = step.argval if step.opname == "COMPARE_OP" else step.argrepr.removesuffix("=")
    sample = ast.parse(f"a {sign} b", mode="eval").body
    if isinstance(sample, ast.Compare):
        return ast.Compare(left, sample.ops, [right])
    assert isinstance(sample, ast.BinOp)
    return ast.BinOp(left, sample.op, right)
