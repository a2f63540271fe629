"""People's words, kept as text wherever we write them."""

import re
import unicodedata

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_REST = "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
GREEK = dict(zip(f"{_SMALL} {_REST}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ"))
MATHS = {
    **{letter: "\\" + name for name, letter in GREEK.items()},
    **{"ϵ": r"\varepsilon", "ϕ": r"\varphi", "ϑ": r"\vartheta"},
    **{"ς": r"\varsigma", "ϱ": r"\varrho"},
    **{"−": "-", "±": r"\pm", "∓": r"\mp", "×": r"\times", "·": r"\cdot", "⋅": r"\cdot"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∝": r"\propto", "≡": r"\equiv"},
    **{"⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "→": r"\to", "↦": r"\mapsto"},
    **{"∑": r"\sum", "∏": r"\prod", "∫": r"\int", "∂": r"\partial", "∇": r"\nabla"},
    **{"∞": r"\infty", "√": r"\surd", "∈": r"\in", "∉": r"\notin", "‖": r"\|", "′": "{}'"},
    **{"ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ℕ": r"\mathbb{N}", "⊙": r"\odot", "∘": r"\circ"},
    **{"⊤": r"\top", "ᵀ": r"{}^\top", "½": r"\tfrac12", "¬": r"\neg", "°": r"{}^\circ"},
    **{"⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "≻": r"\succ"},
}
ACCENTS = {  # combining character: (in maths, in text)
    "\u0302": ("hat", "^"),
    "\u0304": ("bar", "="),
    "\u0303": ("tilde", "~"),
    "\u0307": ("dot", "."),
    "\u0308": ("ddot", '"'),
    "\u030c": ("check", "v"),
    "\u0306": ("breve", "u"),
    "\u0301": ("acute", "'"),
    "\u0300": ("grave", "`"),
    "\u030a": ("mathring", "r"),
}
_TEXT = {
    **{special: "\\" + special for special in "%&#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "$": r"\ensuremath{\$}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": "{`}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", '"': "''"},
    **{"–": "--", "—": "---", "‘": "{`}", "’": "'", "“": "{``}", "”": "''", "…": r"\dots{}"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "Ł": r"\L{}"},
    **{"ç": r"\c{c}", "ő": r"\H{o}", "§": r"\ensuremath{\mathsection}"},
}
_CLUSTER = re.compile(".[\u0300-\u036f]*", re.DOTALL)
_BEYOND_ASCII = re.compile("[a-zA-Z][\u0300-\u036f]+|[^\x00-\x7f][\u0300-\u036f]*")
_INVISIBLE = ("Cc", "Cf", "Cs", "Cn", "Co")


def visible(words: str) -> str:
    r"""One line, with each control character spelt out.

    >>> print(visible("two\nlines\x1b[2J"))
    two lines\x1b[2J
    """
    if words.isprintable():
        return words
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _INVISIBLE else character
        for character in " ".join(words.split())
    )


def tex_prose(words: str) -> str:
    r"""Words for LaTeX's text mode.

    >>> print(tex_prose(r"5% of \input"))
    5\% of \textbackslash{}input
    """
    return "".join(map(_spelt, _CLUSTER.findall(visible(words))))


def for_pdflatex(maths: str) -> str:
    r"""Our maths holds other scripts only inside \text, where they are spelt as in prose."""
    return maths if maths.isascii() else _BEYOND_ASCII.sub(lambda found: _spelt(found[0]), maths)


def _spelt(cluster: str) -> str:
    if cluster in _TEXT or cluster.isascii():
        return _TEXT.get(cluster, cluster)
    if cluster in MATHS:
        return rf"\ensuremath{{{MATHS[cluster]}}}"
    parts = unicodedata.normalize("NFD", cluster)
    base, mark = parts[0], parts[1:]
    if mark in ACCENTS:
        in_maths, in_text = ACCENTS[mark]
        if base in MATHS:
            return rf"\ensuremath{{\{in_maths}{{{MATHS[base]}}}}}"
        if base.isascii() and base.isalpha():
            return rf"\{in_text}{{{base}}}"
    kind = unicodedata.decomposition(cluster[0]).partition(" ")[0]
    if kind.startswith("<"):
        usual = "".join(map(_spelt, _CLUSTER.findall(unicodedata.normalize("NFKC", cluster))))
        shift = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return f"{shift}{{{usual}}}"
    # pdflatex has no font for it, so shows its code; XeLaTeX and LuaLaTeX get the character.
    codes = " ".join(f"U+{ord(character):04X}" for character in cluster)
    return rf"\ifdefined\Umathchar {cluster}\else{{\small[{codes}]}}\allowbreak\fi{{}}"
