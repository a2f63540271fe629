"""A real notebook, run by a real kernel."""

import nbformat
from nbclient import NotebookClient

CELLS = [
    "from sympy import exp, log, symbols\n"
    "from symcheck import Derivation, grad\n"
    "z = symbols('z', real=True)",
    "Derivation('Softplus').start(grad(log(1 + exp(z)), z)).eq(exp(z) / (1 + exp(z)))",
    "Derivation('Slip').start((z + 1) ** 2).eq(z**2 + 1).check()",
    "Derivation('As written').start(log(exp(z))).eq(z)",
    "Derivation('Unfinished').start(z + 1)",
]


def test_derivations_and_reports_show_as_typeset_maths_with_their_verdicts(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    client = NotebookClient(
        notebook, kernel_name="python3", resources={"metadata": {"path": tmp_path}}
    )
    client.execute()
    (right,), (wrong,), (written,), (unfinished,) = (cell.outputs for cell in notebook.cells[1:])
    assert "<mfrac>" in right.data["text/html"] and "✓ proved" in right.data["text/html"]
    assert "✗ refuted" in wrong.data["text/html"] and "the line above is" in wrong.data["text/html"]
    assert "log(exp(z))" in written.data["text/plain"]
    assert unfinished.data["text/plain"] == 'line 1 of its cell: "Unfinished" has no step to check'
