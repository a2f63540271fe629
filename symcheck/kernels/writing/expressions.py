"""One operation as a NumPy expression."""

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import cache
from string import ascii_letters
from typing import NamedTuple

from symcheck.kernels.graph.algebra import Number, magnitude
from symcheck.kernels.graph.nodes import Labels, Op, Tensor

_LETTERS = "ijklmnpqrs" + re.sub("[i-np-s]", "", ascii_letters)


class Binds(IntEnum):
    LOOSELY = 0
    SUM = 1
    PRODUCT = 2
    ATOM = 3


class Code(NamedTuple):
    text: str
    axes: Labels = ()  # what the array's axes stand for, in order
    binds: Binds = Binds.ATOM

    def within(self, context: Binds) -> str:
        return self.text if self.binds >= context else f"({self.text})"


def arranged(code: Code, axes: Sequence[int], keep_leading: bool = False) -> Code:
    """Transposed and given unit axes, so that it broadcasts against these axes."""
    present = tuple(label for label in axes if label in code.axes)
    if present != code.axes:
        order = ", ".join(str(code.axes.index(label)) for label in present)
        turn = ".T" if present == code.axes[::-1] else f".transpose({order})"
        text = code.within(Binds.ATOM)
        code = Code(text[:-2] if turn == ".T" and text.endswith(".T") else text + turn, present)
    slots = [":" if label in present else "None" for label in axes]
    if not keep_leading:
        slots = slots[slots.index(":") :] if present else []
    if "None" not in slots:
        return code._replace(axes=tuple(axes))
    whole = code.within(Binds.ATOM) if present else f"np.asarray({code.text})"
    return Code(f"{whole}[{', '.join(slots)}]", tuple(axes))


def literal(value: Number) -> str:
    try:
        return repr(float(value))
    except OverflowError:
        return "np.inf"


def expression(
    tensor: Tensor, operands: list[Code], size: Callable[[int], str], block: int | None
) -> Code:
    """`size` gives the length of a label; `block` is the label that is cut into blocks."""

    def filled(code: Code, axes: Sequence[int]) -> str:
        text = arranged(code, axes).text
        if all(label in code.axes for label in axes):
            return text
        return f"np.broadcast_to({text}, {as_tuple(map(size, axes))})"

    own, bound = tensor.own, tensor.bound
    widest = sorted(operands, key=lambda code: -len(code.axes))
    free = tuple({a: 0 for code in widest for a in code.axes if a not in (*own, *bound)})
    match tensor.op:
        case Op.LITERAL:
            return Code(f"np.array({tensor.detail})", own)
        case Op.POSITION:
            return Code(f"np.arange({size(0)}, dtype=float)", own)
        case Op.DELTA:
            return Code(f"np.eye({size(0)})", own)
        case Op.ADD:
            return _sum(tensor.detail, [arranged(code, free) for code in operands], free)
        case Op.MUL:
            return product(tensor.detail, operands, free)
        case Op.CALL:
            return _call(tensor.detail.code, [arranged(code, free) for code in operands], free)
        case Op.SPREAD:
            return Code(filled(operands[0], own + free), own + free)
        case Op.SUM | Op.PRODUCT | Op.LARGEST:
            return _reduction(tensor, operands[0])
        case Op.CONTRACT:
            return _contraction(tensor, operands[0], operands[1], block)
        case Op.DIAGONAL:
            return _einsum(operands, free)
        case Op.CHAIN:
            path = (own[0], *bound, own[1])
            matrices = (arranged(code, path[k : k + 2]).text for k, code in enumerate(operands))
            return Code(f"np.linalg.multi_dot([{', '.join(matrices)}])", own)
        case Op.OTHERS:
            return Code(f"product_of_others({filled(operands[0], free + bound)})", free + own)
        case Op.RUNNING:
            text = f"running_totals({filled(operands[0], free + bound)}, before={tensor.detail[0]})"
            return Code(text, free + own)
        case Op.MATRIX:
            texts = [
                filled(operands[0], free + bound),
                *(arranged(c, free).text for c in operands[1:]),
            ]
            return Code(tensor.detail.code.format(*texts), free + own)
        case Op.SOLVE:
            matrix, right, *options = operands
            texts = [filled(matrix, bound), filled(right, bound[:1] + free)]
            return Code(tensor.detail.code.format(*texts, *(c.text for c in options)), own + free)
        case Op.TAKE:
            values, subscript = operands
            if {*values.axes}.isdisjoint(subscript.axes):
                rest = tuple(label for label in values.axes if label not in bound)
                text = f"take({filled(values, bound + rest)}, {subscript.text})"
                return Code(text, subscript.axes + rest)
            texts = [
                arranged(values, free + bound, True).text,
                arranged(subscript, free, True).text,
            ]
            return Code(f"take_each({', '.join(texts)})", free)
        case Op.SCATTER:
            added, places = (arranged(code, free + bound).text for code in operands)
            shape = as_tuple([*map(size, free), size(own[0])])
            summed = f", summed={len(bound)}" if bound else ""
            return Code(f"scatter({added}, {places}, {shape}{summed})", free + own)
    raise AssertionError(f"{tensor.op.name} was not planned")


def as_tuple(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"


def _scaled(weight: Number, code: Code) -> Code:
    """For a positive weight."""
    top, bottom = Fraction(weight).as_integer_ratio()
    if code.text == "1.0":
        return code._replace(text=literal(weight))
    if weight == 1:
        return code
    text = code.within(Binds.PRODUCT)
    if top == 1 and bottom < 1000:
        return Code(f"{text} / {bottom}", code.axes, Binds.PRODUCT)
    factor = str(top) if bottom == 1 and top < 10**6 else literal(weight)
    if text.startswith("1 / "):
        return Code(factor + text[1:], code.axes, Binds.PRODUCT)
    return Code(f"{factor} * {code.within(Binds.ATOM)}", code.axes, Binds.PRODUCT)


def _sum(weights: Sequence[Number], operands: list[Code], axes: Labels) -> Code:
    terms = [
        (weight > 0, _scaled(magnitude(weight), code)) for weight, code in zip(weights, operands)
    ]
    if not terms:
        return Code("0.0")
    if len(terms) > 1 and not terms[0][0] and terms[1][0]:
        terms[:2] = terms[1::-1]
    positive, first = terms[0]
    text = first.within(Binds.SUM) if positive else "-" + first.within(Binds.PRODUCT)
    if len(terms) == 1:
        return first if positive else Code(text, axes, Binds.PRODUCT)
    for positive, term in terms[1:]:
        text += f" {'+' if positive else '-'} {term.within(Binds.PRODUCT)}"
    return Code(text, axes, Binds.SUM)


def product(exponents: Sequence[int], operands: list[Code], axes: Labels) -> Code:
    """The smallest factors first, so that few multiplications have the full size."""
    powers = sorted(zip(exponents, operands), key=lambda power: (len(power[1].axes), power[0] < 0))
    if powers and powers[0][0] < 0 and (above := [power for power in powers if power[0] > 0]):
        powers.insert(0, powers.pop(powers.index(above[0])))
    text = ""
    for exponent, code in powers:
        base = arranged(code, axes).within(Binds.ATOM)
        if exponent != 1 and re.fullmatch(r"[-(\d.e+)]+", base):
            base = f"np.float64({base})"  # Python's own floats raise where NumPy's give inf
        text += f" {'*' if exponent > 0 else '/'} {base}" + f"**{abs(exponent)}" * (
            abs(exponent) > 1
        )
    if not powers:
        return Code("1.0")
    return Code(text.removeprefix(" * ") if text[1] == "*" else "1" + text, axes, Binds.PRODUCT)


@cache
def _template(code: str) -> tuple[list[tuple[str, int, Binds]], str, Binds]:
    """The text before each argument, how tightly that argument must bind, and the whole."""
    top = ast.parse(re.sub(r"\{\d}", "x", code), mode="eval").body
    binds = Binds.LOOSELY if isinstance(top, ast.Compare) else Binds.ATOM
    if isinstance(top, ast.BinOp):
        binds = {ast.Add: Binds.SUM, ast.Div: Binds.PRODUCT}.get(type(top.op), Binds.LOOSELY)
    pieces = re.split(r"\{(\d)}", code)
    slots = []
    for before, argument, after in zip(pieces[::2], pieces[1::2], pieces[2::2]):
        operators = (before.rstrip()[-1:] + after.lstrip()[:1]).strip("(,)")
        context = Binds.SUM if operators in ("<", ">", "=") else Binds.ATOM
        slots.append((before, int(argument), context if operators else Binds.LOOSELY))
    return slots, pieces[-1], binds


def _call(code: str, arguments: list[Code], axes: Labels) -> Code:
    slots, end, binds = _template(code)
    text = "".join(before + arguments[place].within(context) for before, place, context in slots)
    return Code(text + end, axes, binds)


def _reduction(tensor: Tensor, operand: Code) -> Code:
    kept = tuple(label for label in operand.axes if label not in tensor.bound)
    places = [str(place) for place, label in enumerate(operand.axes) if label not in kept]
    options = [f"axis={places[0] if len(places) == 1 else as_tuple(places)}"] if kept else []
    if tensor.op is Op.LARGEST:
        options.append("initial=-np.inf")
    method = {Op.SUM: "sum", Op.PRODUCT: "prod", Op.LARGEST: "max"}[tensor.op]
    return Code(f"{operand.within(Binds.ATOM)}.{method}({', '.join(options)})", kept)


def _contraction(tensor: Tensor, a: Code, b: Code, block: int | None) -> Code:
    kept_a, kept_b = ([label for label in c.axes if label not in tensor.bound] for c in (a, b))
    if block is not None and len(a.axes) > 1 and a.axes == b.axes and not kept_a:
        return Code(f"np.vecdot({a.text}, {b.text}).sum()")
    if len(tensor.bound) > 1 or {*kept_a} & {*kept_b} or max(len(kept_a), len(kept_b)) > 1:
        widest = sorted([kept_a, kept_b], key=len, reverse=True)
        return _einsum([a, b], tuple(dict.fromkeys(widest[0] + widest[1])))
    (inner,) = tensor.bound
    turns = (
        (a.axes[-1] != inner) + (b.axes[0] != inner),
        (b.axes[-1] != inner) + (a.axes[0] != inner),
    )
    # NumPy reduces a short axis far faster if the long one is last.
    swap = (
        kept_a == [block] if kept_a and kept_b and block in kept_a + kept_b else turns[1] < turns[0]
    )
    if swap:
        a, b, kept_a, kept_b = b, a, kept_b, kept_a
    left, right = arranged(a, (*kept_a, inner)), arranged(b, (inner, *kept_b))
    if kept_a and kept_b and block in (*kept_b, inner):
        return Code(f"times({left.text}, {right.text})", (*kept_a, *kept_b))
    if not kept_a and not kept_b and block is None:
        return Code(f"inner_product({left.text}, {right.text})")
    text = f"{left.within(Binds.ATOM)} @ {right.within(Binds.ATOM)}"
    return Code(text, (*kept_a, *kept_b), Binds.PRODUCT)


def _einsum(operands: list[Code], axes: Labels) -> Code:
    labels = list(dict.fromkeys(label for code in operands for label in code.axes))

    def spelled(some: Labels) -> str:
        return "".join(_LETTERS[labels.index(label)] for label in some)

    recipe = ",".join(spelled(code.axes) for code in operands) + "->" + spelled(axes)
    texts = [code.text for code in operands]
    if len(labels) > max(len(code.axes) for code in operands):
        texts.append("optimize=True")
    return Code(f'np.einsum("{recipe}", {", ".join(texts)})', axes)
