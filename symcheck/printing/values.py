"""How names, subscripts, functions and matrices are laid out."""

import sympy
from sympy import Basic, MatrixSymbol, S
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import nodes, notation
from symcheck.language.registry import FUNCTIONS, REGISTRY
from symcheck.language.shapes import shape_of
from symcheck.language.tree import evaluated
from symcheck.printing import arithmetic, boxes
from symcheck.printing.arithmetic import bare, raised
from symcheck.printing.boxes import Binds, Box, Fence, Glyph, Phrase, Script, operator, plain, row
from symcheck.printing.layout import Layout, Rule
from symcheck.printing.names import entries_of
from symcheck.printing.tex import is_tall
from symcheck.printing.unicode import as_text

FUNCTION_NAMES: dict[type, Glyph] = {
    **{kind: Glyph(*entry.printed) for kind, entry in REGISTRY.items() if entry.printed},
    sympy.Trace: operator("tr"),
    sympy.Determinant: Glyph("det", r"\det"),
    **dict.fromkeys((notation.Diag, notation.Diagonal), operator("diag")),
    notation.LogSumExp: operator("logsumexp"),
    notation.Softmax: operator("softmax"),
    notation.Var: operator("Var"),
    notation.Cov: operator("Cov"),
}
_FENCES = {sympy.Abs: "||", sympy.floor: "⌊⌋", sympy.ceiling: "⌈⌉"}
_CONSTANTS = {
    type(S.Pi): Glyph("π", r"\pi"),
    type(S.EulerGamma): Glyph("γ", r"\gamma"),
    sympy.ZeroMatrix: plain("0"),
}
_EACH = Glyph("∘", r"\circ")
_COLON = plain(":")
LONGEST_EXPONENT = 12  # characters; beyond it, exp(…) reads better than a raised line


def _variable(layout: Layout, node: Basic) -> Phrase:
    if node == nodes.PLUS_MINUS:
        return arithmetic.term(layout, node)
    return layout.bound.get(node) or layout.names.of(node)


def lowered(base: Phrase, indices: list[Box]) -> Phrase:
    """xᵢⱼ; with commas where an index is more than one character."""
    single = all(isinstance(index, Glyph) and len(index.text) == 1 for index in indices)
    below = boxes.joined(boxes.UNSPACED if single else plain(","), indices)
    box = base.closed(Binds.ATOM).box
    return Phrase(Script(Fence("()", box) if isinstance(box, Script) else box, below))


def subscripted(layout: Layout, name: Phrase, indices: tuple[Basic, ...]) -> Phrase:
    """A name keeps its own superscript beside the index: β*ⱼ."""
    box, small = name.box, [layout.small(index) for index in indices]
    if isinstance(box, Script) and not box.below:
        entry = lowered(Phrase(box.base), small).box
        assert isinstance(entry, Script)
        return Phrase(Script(entry.base, entry.below, box.above), name.binds)
    return lowered(name, small)


def _element(layout: Layout, node: Basic) -> Phrase:
    matrix, *indices = node.args
    is_member = isinstance(node, sympy.Indexed) and layout.names.is_quoted(matrix)
    if is_member and not indices[0].is_Number:
        return layout(matrix)  # the x of a sum over the members x of a set
    if isinstance(node, MatrixElement) and matrix.shape[1] == 1 and indices[1] == 0:
        indices.pop()
    title = (
        matrix.args[1].name if isinstance(matrix, notation.Named) else getattr(matrix, "name", "")
    )
    if quotation := layout.names.quotations.get(entries_of(title)):
        return subscripted(layout, quotation.phrase, tuple(indices))
    if isinstance(bare(matrix), MatrixSymbol | sympy.IndexedBase | notation.Named):
        return subscripted(layout, layout(matrix), tuple(indices))
    return lowered(layout(matrix), [layout.small(index) for index in indices])


def _named(layout: Layout, node: Basic) -> Phrase:
    name, (subscripts, arguments) = layout.names.of(node), node.args[2:]
    if subscripts:
        return subscripted(layout, name, tuple(subscripts))
    return Phrase(layout.call(name.box, arguments).box) if arguments else name


def _gradient(layout: Layout, node: Basic) -> Phrase:
    sign = Glyph("∇", r"\nabla ") if node.args[2] == 1 else Glyph("∇²", r"\nabla^2 ")
    return Phrase(row(sign, layout(node.args[1]).box))


def _row(layout: Layout, node: Basic) -> Phrase:
    matrix, index = node.args
    if matrix in layout.names.rows:
        return subscripted(layout, layout.names.rows[matrix], (index,))
    across = lowered(layout(matrix), [row(layout.small(index)), _COLON])
    return raised(across, boxes.TRANSPOSED)


def _slice(layout: Layout, node: Basic) -> Phrase:
    def span(start: Basic, stop: Basic, size: Basic) -> Box:
        if start == 0 and stop == size:
            return row(_COLON)
        if evaluated(stop - start) == 1:
            return layout.small(start)
        return row(layout.small(start), _COLON, layout.small(stop))

    matrix, top, bottom, left, right = node.args
    rows, columns = matrix.shape
    return lowered(layout(matrix), [span(top, bottom, rows), span(left, right, columns)])


def _function(layout: Layout, node: Basic) -> Phrase:
    name = FUNCTION_NAMES.get(type(node)) or operator(type(node).__name__)
    usual_step = isinstance(node, sympy.Heaviside) and node.args[1:] == (S.Half,)
    return layout.call(name, node.args[:1] if usual_step else node.args)


def _undefined(layout: Layout, node: Basic) -> Phrase:
    if quotation := layout.names.quotations.get(node.name):
        return quotation.applied([layout(argument).box for argument in node.args])
    return Phrase(layout.call(layout.names.of(node).box, node.args).box)


def _exponential(layout: Layout, node: Basic) -> Phrase:
    exponent = node.args[0] if node.args else S.One
    if not layout.names.is_taken("e"):
        if not node.args:
            return Phrase(plain("e"))
        if layout.stacked and not is_tall(layout(exponent).box):
            small = layout.small(exponent)
            if len(as_text(small)) <= LONGEST_EXPONENT:
                return raised(Phrase(plain("e")), small)
    return layout.call(FUNCTION_NAMES[sympy.exp], [exponent])


def _polygamma(layout: Layout, node: Basic) -> Phrase:
    order, psi = node.args[0], Glyph("ψ", r"\psi")
    if layout.names.is_taken("ψ"):
        return _function(layout, node)
    name = Script(psi, above=Fence("()", layout.small(order))) if order != 0 else psi
    return layout.call(name, node.args[1:])


def _delta(layout: Layout, node: Basic) -> Phrase:
    if layout.names.is_taken("δ"):
        return _function(layout, node)
    return subscripted(layout, Phrase(Glyph("δ", r"\delta")), node.args)


def _binomial(layout: Layout, node: Basic) -> Phrase:
    if not layout.stacked:
        return layout.call(operator("binom"), node.args)
    return Phrase(boxes.Fraction(layout(node.args[0]).box, layout(node.args[1]).box, bar=False))


def _factorial(layout: Layout, node: Basic) -> Phrase:
    return Phrase(row(layout(node.args[0]).closed(Binds.ATOM).box, plain("!")), Binds.POWER)


def _norm(layout: Layout, node: Basic) -> Phrase:
    matrix, frobenius = node.args[0], 1 not in (shape_of(node.args[0]) or (1,))
    box: Box = Fence("‖‖", layout(matrix).box)
    if node.args[1:] == (1,):
        box = Script(box, plain("1,1" if frobenius else "1"))
    elif frobenius:
        box = Script(box, plain("F"))
    return (
        raised(Phrase(box), plain("2")) if isinstance(node, notation.SquaredNorm) else Phrase(box)
    )


def _transpose(layout: Layout, node: Basic) -> Phrase:
    matrix = layout(node.args[0])
    if isinstance(bare(node.args[0]), notation.Softmax | notation.Diag | notation.Diagonal):
        matrix = Phrase(matrix.box)  # unlike log(x)², softmax(z)ᵀ has one reading
    return raised(matrix, boxes.TRANSPOSED)


def _dot(layout: Layout, node: Basic) -> Phrase:
    return arithmetic.product([_transpose(layout, node), layout(node.args[1])])


def _hadamard(layout: Layout, node: Basic) -> Phrase:
    sides = (layout(side).closed(Binds.POWER).box for side in node.args)
    return Phrase(boxes.joined(boxes.infix("⊙", r"\odot", Binds.QUOTIENT), sides), Binds.QUOTIENT)


def _elementwise(layout: Layout, node: Basic) -> Phrase:
    """σ(z) and v^∘2; exp∘(A), since exp(A) would be the matrix exponential."""
    (body, entry, *_), matrix = node.args[0].args, node.args[1]
    inner = layout.binding([entry])
    if isinstance(body, sympy.Pow) and body.base == entry and not body.exp.has(entry):
        return raised(layout(matrix), row(_EACH, Glyph("", " "), layout.small(body.exp)))
    if isinstance(body, notation.Named) and tuple(body.args[3]) == (entry,):
        return Phrase(layout.call(layout.names.of(body).box, [matrix]).box)
    if type(body) in _FENCES and body.args == (entry,) and 1 in matrix.shape:
        return Phrase(Fence(_FENCES[type(body)], layout(matrix).box))
    if type(body) in FUNCTION_NAMES and body.args == (entry,):
        name: Box = FUNCTION_NAMES[type(body)]
        if 1 in matrix.shape:
            return layout.call(name, [matrix])
    else:
        maps_to = boxes.infix("↦", r"\mapsto", Binds.RELATION)
        name = Fence("()", row(inner(entry).box, maps_to, inner(body).box))
    return layout.call(row(name, _EACH), [matrix])


def _grid(layout: Layout, node: Basic) -> Phrase:
    cells = node.blocks if isinstance(node, sympy.BlockMatrix) else node
    if cells.shape == (1, 1):
        return layout(cells[0, 0])
    rows = (tuple(layout(cell).box for cell in line) for line in cells.tolist())
    return Phrase(boxes.Grid(tuple(rows)))


def _ones(layout: Layout, node: Basic) -> Phrase:
    rows, columns = (layout(size).closed(Binds.POWER).box for size in node.shape)
    size = rows if node.shape[1] == 1 else row(rows, boxes.BY, columns)
    return Phrase(Script(Glyph("𝟏", r"\mathbf{1}"), size))


RULES: dict[type, Rule] = {
    **dict.fromkeys((sympy.Symbol, MatrixSymbol, sympy.IndexedBase), _variable),
    **dict.fromkeys((nodes.AsScalar, nodes.AsMatrix), lambda layout, node: layout(node.args[0])),
    **dict.fromkeys((sympy.Number, sympy.Mul), arithmetic.term),
    **dict.fromkeys((sympy.Pow, sympy.MatPow), arithmetic.power),
    **dict.fromkeys((sympy.Indexed, MatrixElement), _element),
    **dict.fromkeys((*FUNCTIONS, *FUNCTION_NAMES), _function),
    **dict.fromkeys(_CONSTANTS, lambda layout, node: Phrase(_CONSTANTS[type(node)])),
    **dict.fromkeys(
        _FENCES, lambda layout, node: Phrase(Fence(_FENCES[type(node)], layout.listed(node.args)))
    ),
    **dict.fromkeys((sympy.exp, type(S.Exp1)), _exponential),
    **dict.fromkeys((notation.Norm, notation.SquaredNorm), _norm),
    **dict.fromkeys((sympy.BlockMatrix, sympy.MatrixBase), _grid),
    sympy.Add: arithmetic.addition,
    sympy.polygamma: _polygamma,
    sympy.binomial: _binomial,
    sympy.factorial: _factorial,
    sympy.KroneckerDelta: _delta,
    sympy.Identity: lambda layout, node: lowered(Phrase(plain("I")), [layout.small(node.rows)]),
    AppliedUndef: _undefined,
    sympy.Transpose: _transpose,
    sympy.OneMatrix: _ones,
    nodes.Expect: lambda layout, node: layout.call(Glyph("E", r"\mathbb{E}"), node.args, "[]"),
    notation.Named: _named,
    notation.Gradient: _gradient,
    nodes.PseudoInverse: lambda layout, node: raised(layout(node.args[0]), plain("+")),
    notation.Dot: _dot,
    notation.Row: _row,
    notation.Slice: _slice,
    notation.Hadamard: _hadamard,
    notation.Elementwise: _elementwise,
    notation.OneHot: lambda layout, node: layout.call(
        Script(operator("onehot"), layout.small(node.args[1])), node.args[:1]
    ),
}
