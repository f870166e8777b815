"""The verbs as Python has them: their results can also make a table, and show in a notebook."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import pyarrow as pa

from molsleuth.workflows import elucidate as elucidating
from molsleuth.workflows import identify as identifying
from molsleuth.workflows import results
from molsleuth.workflows import verify as verifying

P = ParamSpec("P")


class Result(results.Result):
    def to_table(self) -> pa.Table:
        """One row a candidate, with the columns of the CSV export."""
        from molsleuth.report.export import COLUMNS, candidate_rows

        return pa.Table.from_pylist(candidate_rows(self.to_json()), pa.schema(COLUMNS))

    def _repr_html_(self) -> str:
        from molsleuth.report.document import to_cards

        return to_cards(self)


def _public(workflow: Callable[P, results.Result]) -> Callable[P, Result]:
    @wraps(workflow, assigned=("__name__", "__qualname__", "__doc__"))
    def verb(*args: P.args, **kwargs: P.kwargs) -> Result:
        return Result(**vars(workflow(*args, **kwargs)))

    return verb


identify = _public(identifying.identify)
elucidate = _public(elucidating.elucidate)
verify = _public(verifying.verify)
