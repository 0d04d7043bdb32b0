"""Makes new calls out of an exercise's own."""

import ast
from collections.abc import Sequence
from random import Random

from grader.analysis.syntax import tree_of


def variants(calls: Sequence[str], most: int) -> list[str]:
    """Calls with some items left out, or with an argument from another call. Always the same ones."""
    bodies = (tree_of(call).body for call in calls)
    values = [body[0].value for body in bodies if len(body) == 1 and isinstance(body[0], ast.Expr)]
    known = [value for value in values if isinstance(value, ast.Call) and value.args]
    given, draws, found = set(map(ast.unparse, known)), Random(0), dict[str, None]()
    for _ in range(5 * most if known else 0):
        call = draws.choice(known)
        alike = [c for c in known if (ast.dump(c.func), len(c.args)) == (ast.dump(call.func), len(call.args))]
        other = draws.choice(alike)
        arguments = [_fewer(draws.choice(pair), draws) for pair in zip(call.args, other.args, strict=True)]
        if (text := ast.unparse(ast.Call(call.func, arguments, call.keywords))) not in given:
            found[text] = None
    return list(found)[:most]


def _fewer(node: ast.expr, draws: Random) -> ast.expr:
    if not isinstance(node, ast.List | ast.Tuple) or len(node.elts) < 3:
        return node
    kept = draws.sample(range(len(node.elts)), draws.randint(len(node.elts) // 2, len(node.elts)))
    return type(node)([node.elts[n] for n in sorted(kept)], node.ctx)
