"""Markdown in its dialects, reStructuredText and notebooks."""

import json

import pytest

from symcheck.documents.sources.tokens import Comment, Formula, Prose

MARKDOWN = [
    "!!! note\n\n    $$\n    u=v\n    $$",
    '???+ tip "Title"\n    Text\n\n\n    !!! note\n\n        $$u=v$$',
    "!!! note\n    ```\n    $no$\n\n    $no$\n    ```\n\n    $$u=v$$",
    '=== "Tab"\n\n    $$u=v$$\n\n        $$no$$',
    "Text[^1]\n\n[^1]: A note.\n\n    $$u=v$$",
    "[^1]: $u=v$",
    "Term\n: Meaning\n\n    $$u=v$$",
    "a. Item\n\n    $$u=v$$",
    "1. Item\n\n    - Inner\n\n\t\t$$u=v$$",
    "> - Item\n>\n>   $$\n>   u\n>   =v\n>   $$",
    "> ```math\n> u=v\n> ```",
    "| a |\n|---|\n| $u=v$ |",
    "<details>\n<summary>More</summary>\n\n    $$u=v$$\n\n</details>",
    "<div>\n```\n$no$\n\n```\n$$u=v$$\n</div>",
    "Use the <code> tag.\n\n$$u=v$$\n\nAnd <code>$no$</code>.",
    "Use <script> or <!-- here.\n\n$$u=v$$",
    "<pre>\n\n$$no$$\n\n</pre>\n\n$$u=v$$",
    '<script type="math/tex; mode=display">u=v</script>',
    "---\n\n$$u=v$$\n\n---\n",
    "---\ntitle: $no$\n---\n$$u=v$$",
    "+++\ntitle = '$no$'\n+++\n$$u=v$$",
    "$$\n\n    u\n\n    =v\n\n$$",
    "Text $$\nu\n=\nv\n$$",
    "\\\\[ u=v \\\\]",
    "See \\[1\\] and \\\\( u=v \\\\)",
    "$`u=v`$",
    "{math}`u=v`",
    "<div>\n\nText\n\n    $$u=v$$\n\n</div>\n\nCode:\n\n    $$no$$",
    "---\nNote: this\n\n$$u=v$$\n\n---\n",
    "```{admonition} So $u=v$\nText\n```",
    ":::tip[So $u=v$]\nText\n:::",
    "```{.math}\nu=v\n```",
    "{{< katex display >}}u=v{{< /katex >}}",
    "{{< katex >}}\n$u=v$",
    "<d-math block>u=v</d-math>",
    "It costs $5, and $u=v$.",
    "# On $u=v$",
    "````{note} Title\n:class: $no$\n```{math}\nu=v\n```\n```python\n$no$\n```\n````",
    "```{code-cell} python\n$no$\n```\n% $no$\n\n$u=v$",
    "```{math} u=v\n```",
    ":::{note}\n$$u=v$$\n:::",
    ":::{math}\nu=v\n:::",
    ":::{code} python\n$no$\n:::\n$u=v$",
    "::: {.callout-note}\n$$u=v$$\n:::",
    "```{eval-rst}\n.. math:: u=v\n```",
    "```{=latex}\n\\[u=v\\]\n```",
    "```ad-note\n$u=v$\n```",
    "{% math %}u=v{% endmath %}{% comment %}$no${% endcomment %}",
    "{% highlight r %}\n$no$\n{% endhighlight %}\n{% raw %}\n$$u=v$$\n{% endraw %}",
    '{% include note.html text="so $u=v$" %}',
    "\\newenvironment{eq}{\\[}{\\]}\n\n\\begin{eq}u=v\\end{eq}",
    "Text\n<!--\n\n```\n$no$\n```\n-->\n$u=v$",
]
RST = [
    ".. math::\n\n   u=v",
    ".. math:: u=v",
    ".. math::\n   :nowrap:\n\n   \\begin{center}So $u=v$\\end{center}",
    "Text :math:`u=v` and ``:math:`no```.",
    "Text\nand `u=v`:math:.",
    "Title :math:`u=v`\n=================",
    ".. note:: So :math:`u=v`",
    ".. prf:theorem:: Name\n   :label: x\n\n   .. only:: html\n\n      .. math::\n\n\t u=v",
    "- Item\n\n  #. Inner\n\n     .. math::\n        u=v",
    ".. [1] See :math:`u=v`",
    "Term :math:`u=v`\n   Meaning",
    "Text\n\n=== ===========\na   b\n=== ===========\nc   :math:`u=v`\n=== ===========",
    "Code::\n\n   :math:`no`\n\n.. :math:`no`\n\n.. code:: rst\n\n   :math:`no`\n\n:math:`u=v`",
    "`no`\n\n.. default-role:: math\n\n`u=v` `link`_",
    ".. raw:: latex\n\n   \\[u=v\\]",
    ".. csv-table::\n   :file: a.csv\n\n:math:`u=v`",
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.md", text) for text in MARKDOWN),
        *(("a.rst", text) for text in RST),
        ("a.txt", "Then\n\n    $$u=v$$"),
        ("a.Rmd", "```{r}\nd$no + d$no\n```\n```{theorem, name='x'}\n$u=v$\n```"),
        ("a.qmd", "```{stata}\n$no$\n```\n$$u=v$$"),
    ],
)
def test_maths_is_found_at_its_line_and_column(passages, name, text):
    (formula,) = (each for each in passages({name: text}) if not isinstance(each, Prose))
    tokens = [token for token in formula.tokens if token.text.strip()]
    assert [token.text for token in tokens] == ["u", "=", "v"]
    for token in tokens:
        line = text.split("\n")[token.place.line - 1]
        assert line[token.place.column - 1 : token.place.end_column - 1] == token.text


@pytest.mark.parametrize(
    ("name", "text", "formulas"),
    [
        ("a.md", "Text $$a\n> b$$", ["a>b"]),
        ("a.md", "$$\n\na = sigmoid(b)\n\n$$", ["a=sigmoid(b)"]),
        ("a.md", r"\\begin{align}a\\end{align}", [r"\begin{align}a\end{align}"]),
        ("a.md", "$a &lt; b$", ["a<b"]),
        ("a.md", r"\\[a\_1 \\\\ b\\]", [r"a_1\\b"]),
        ("a.md", "```{math}\n:label: x\na\n\nb\n```", [r"\label{x}a", "b"]),
        ("a.qmd", "$$a$$ {#eq-x}", [r"\label{eq-x}a"]),
        ("a.rst", ".. math::\n   :label: x\n\n   a \\\\\n\n   &= b", [r"\label{x}a\\&=b"]),
        ("a.md", "$$\na\n\nThen\n\n$$\nb\n$$", ["!a $$ that is never closed", "b"]),
        ("a.md", "```\n$$a$$", ["!what follows a code fence that is never closed"]),
        ("a.md", "```{include} a.md\n```", ["!a.md again: it is part of a cycle of inputs"]),
        ("a.qmd", "{{< include b.qmd >}}", ["!b.qmd, which was not found"]),
    ],
)
def test_a_formula_is_what_the_renderer_gets(maths, name, text, formulas):
    assert maths({name: text}) == formulas


@pytest.mark.parametrize(
    ("text", "displays"),
    [
        ("---\nlayout: post\n---\nLet $$x$$.\n\n$$y$$\n\n- $$z$$", [False, True, True]),
        ("Let $$x$$ be real.\n\n$$y$$", [False, True]),
        ("Let $x$ be real, so $$y$$ holds.", [False, True]),
        ("<!-- symcheck: skip -->\nSo $$y$$ holds for $$x$$.", [True, False]),
    ],
)
def test_kramdown_has_double_dollars_inline(passages, text, displays):
    assert [each.display for each in passages({"a.md": text}) if type(each) is Formula] == displays


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Title\n=====\n```{prf:lemma} Name\nIt holds.\n```"),
        ("a.md", '# Title\n!!! lemma "Name"\n\n    It holds.'),
        ("a.qmd", "# Title {#sec-a}\n::: {#lem-x}\n## Name\nIt holds.\n:::"),
        ("a.rst", "Title\n=====\n\n.. lemma:: Name\n\n   It holds."),
    ],
)
def test_headings_and_statements_are_named_in_the_prose(passages, name, text):
    found = passages({name: text})
    assert [each.text for each in found if each.heading] == ["Title"]
    assert "lemma: It holds." in " ".join("".join(each.text for each in found).split())


def test_a_comment_of_restructuredtext_can_declare(passages):
    (comment,) = passages({"a.rst": "\n.. symcheck: x positive\n"})
    assert isinstance(comment, Comment) and (comment.text, comment.place.line) == ("x positive", 2)


DEFINITION = r"\newcommand{\sq}[1]{#1^2}"
MATHJAX = r"""MathJax = {tex: {macros: {a: '{}', // note
    sq: ["#1^2", 1], "b": "\\beta"}}};"""
USE = r"$\sq x$"


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": f"$${DEFINITION}$$ {USE}"},
        {"a.md": r"$\newcommand{sq}[1]{#1^2}$ " + USE},
        {"a.Rmd": f"{DEFINITION}\n\n{USE}"},
        {"a.Rmd": f"\\input{{m}}\n{USE}", "m.tex": DEFINITION},
        {"a.Rmd": f"```{{r child='m.Rmd'}}\n```\n{USE}", "m.Rmd": DEFINITION},
        {"a.Rmd": f"---\nheader-includes:\n  - {DEFINITION}\n---\n{USE}"},
        {"a.Rmd": USE, "_output.yml": "pdf:\n includes:\n  in_header: m.tex", "m.tex": DEFINITION},
        {"a.Rmd": USE, "_bookdown.yml": "", "index.Rmd": f"${DEFINITION}$"},
        {"b/a.qmd": "{{< include /_m.qmd >}}\n" + USE, "_quarto.yml": "", "_m.qmd": DEFINITION},
        {
            "b/a.qmd": USE,
            "_quarto.yml": "format:\n html:\n  include-in-header:\n   - file: m.html",
            "m.html": f"<script>{MATHJAX}</script>",
        },
        {"a.qmd": f"---\ninclude-in-header:\n  text: |\n    {DEFINITION}\n---\n{USE}"},
        {"a.md": f"<script>{MATHJAX}</script>\n\n{USE}"},
        {"a.md": r'<script>render({macros: {"\\sq": "#1^2"}})</script>' + USE},
        {"a.md": f"{{% math %}}{DEFINITION}{{% endmath %}}{USE}"},
        {"a.md": "{% include m.html %}" + USE, "_includes/m.html": f"<p>$${DEFINITION}$$</p>"},
        {
            "_posts/a.md": f"---\nlayout: post\n---\n{USE}",
            "_layouts/post.html": "---\nlayout: base\n---\n",
            "_layouts/base.html": "{% include top.html %}",
            "_includes/top.html": '<script src="{{ site.baseurl }}/js/mathjax.js"></script>',
            "js/mathjax.js": MATHJAX,
        },
        {
            "docs/a.md": USE,
            "mkdocs.yml": "a: !!python/name:os.abort\nextra_javascript: [m.js]",
            "docs/m.js": MATHJAX,
        },
        {"a.md": USE, "myst.yml": "project:\n math:\n  '\\sq': '#1^2'"},
        {"a.md": USE, "_config.yml": "mathjax3_config:\n tex:\n  macros:\n   sq: ['#1^2', 1]"},
        {"a.md": USE, "conf.py": "exit()\nc = {'tex': {'macros': {'sq': ['#1^2', 1]}}}"},
        {"b/a.rst": r":math:`\sq x`", "conf.py": f"preamble = r'{DEFINITION}'"},
        {"a.rst": ".. include:: m.txt\n\n:math:`\\sq x`", "m.txt": f".. math:: {DEFINITION}"},
    ],
)
def test_macros_come_from_the_page_and_its_site(maths, files):
    assert maths(files) == ["x^2"]


@pytest.mark.parametrize("version", [3, 4])
def test_a_notebook_gives_the_columns_of_its_json(passages, version):
    cells = [
        {"cell_type": "code", "source": ["$no$"], "outputs": [{"source": "$no$"}]},
        {"cell_type": "markdown", "source": ["é\n", "!!! note\n\n    $\\mu = v$"]},
    ]
    notebook = {"cells": cells} if version == 4 else {"worksheets": [{"cells": cells}]}
    text = json.dumps(notebook | {"nbformat": version}, indent=1)
    (formula,) = (each for each in passages({"a.ipynb": text}) if isinstance(each, Formula))
    line = text.split("\n")[formula.place.line - 1]
    typed = [line[token.place.column - 1 : token.place.end_column - 1] for token in formula.tokens]
    assert (formula.cell, typed) == (2, [r"\\mu", "=", "v"])
