"""Runs a notebook in a real Jupyter kernel and in the grader, and reports the same facts of each."""

import json
import os

import nbformat
from engine_support import exercise_in
from nbclient import NotebookClient
from support import notebook, write

from grader.course.notebook import script

FILES = {
    "helper.py": "helped = __name__\ndef triple(x):\n    return 3 * x\n",
    "numbers.csv": "x,y\n1,2\n3,5\n",
    # Both sides call this in the notebook's own process.
    "probe.py": """
        import json
        import os
        import re
        import sys

        PLAIN = (type(None), bool, int, float, str, bytes, list, tuple, dict, set)
        seen = []

        def names():
            scope = vars(sys.modules["__main__"])
            hidden = scope["get_ipython"]().user_ns_hidden
            own = {n: v for n, v in scope.items() if n[0] != "_" and (n not in hidden or hidden[n] is not v)}
            texts = {n: repr(v) if type(v) in PLAIN else type(v).__name__ for n, v in own.items()}
            varying = " at 0x[0-9a-f]+|" + re.escape(os.getcwd())
            return {name: re.sub(varying, "", text) for name, text in texts.items()}

        def drawn(figures):
            return [[[a.get_title(), len(a.lines), len(a.collections)] for a in f.axes] for f in figures]

        def number(figure):
            seen.append((figure, drawn([figure])[0]))  # as it is now, since it may be shown again
            return [seen.index(seen[-1])]

        def report():
            helpers = sys.modules.get("matplotlib._pylab_helpers")
            numbers = [number(m.canvas.figure)[0] for m in helpers.Gcf.figs.values()] if helpers else []
            with open("report", "w") as file:
                json.dump([names(), [state for _, state in seen], numbers], file)
    """,
}
CHECKS = """
    import json
    from pathlib import Path

    import probe

    def test_report(student, figures):
        Path({report!r}).write_text(json.dumps([probe.names(), probe.drawn(list(figures))]))
"""
_NUMBER_FIGURES = "__import__('matplotlib.figure').figure.Figure._repr_json_ = __import__('probe').number"


def in_kernel(folder, cells):
    """The final names, the figures that were shown or are still open, and the cells that failed."""
    write(folder, FILES)
    book = nbformat.reads(notebook(*cells).decode(), 4)
    failed = set()

    def note(cell, cell_index, execute_reply):
        # A misused magic shows no traceback, and the cell around %%capture counts as a success.
        if execute_reply["content"]["status"] == "error" or any("ename" in each for each in cell.outputs):
            failed.add(cell_index + 1)

    client = NotebookClient(
        book, allow_errors=True, kernel_name="python3", timeout=120, on_cell_executed=note
    )
    own = {name: text for name, text in os.environ.items() if name != "MPLBACKEND"}
    with client.setup_kernel(cwd=folder, env=own | {"IPYTHONDIR": str(folder / "ipython")}):
        if any("plot" in cell or "pylab" in cell for cell in cells):
            client.wait_for_reply(client.kc.execute(_NUMBER_FIGURES, silent=True))
        for position, cell in enumerate(book.cells):
            client.execute_cell(cell, position)
        client.wait_for_reply(client.kc.execute("__import__('probe').report()", silent=True))
    names, drawn, still_open = json.loads((folder / "report").read_text())
    outputs = [output.get("data", {}) for cell in book.cells for output in cell.outputs]
    shown = [data["application/json"][0] for data in outputs if {"image/png", "application/json"} <= {*data}]
    return {
        "names": names,
        "figures": [drawn[n] for n in dict.fromkeys(shown + still_open)],
        "failed": sorted(failed),
    }


def in_grader(engine, root, cells):
    report = root / "report.json"
    exercise = exercise_in(root, CHECKS.format(report=str(report)), starter=FILES)
    verdict = engine.run(exercise, {"work.py": script(notebook(*cells))})
    assert verdict.passed, verdict.observations
    names, figures = json.loads(report.read_text())
    return {"names": names, "figures": figures, "failed": [seen.cell.number for seen in verdict.failed_cells]}
