"""The table of techniques. Options, schemas, labels and columns are all made from its rows.

Nothing slow is imported here, so that `molsleuth --help` can read it. A row names the module that
matches and simulates its spectra, which is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from molsleuth.evidence import TechniqueName


class Axis(NamedTuple):
    """One coordinate of a peak."""

    attribute: str
    """The field of the peak that holds it."""
    nucleus: str
    """"13C" or "1H"; "" for a wavenumber."""
    decimals: int
    """As journals print it."""


class Technique(NamedTuple):
    name: "TechniqueName"
    """Its key in a query, its option and its keyword."""
    label: str
    fields: tuple[str, ...]
    """The fields of `Evidence` that hold its data."""
    axes: tuple[Axis, ...]
    content: str
    """What a user gives, in a few words."""
    example: str
    """As it may be typed."""
    headings: tuple[str, ...]
    """What a table of compounds may call its column, in lower case and without punctuation."""
    module: str
    is_correlation: bool = False
    """Whether its peaks tie atoms together, and have no shifts of their own to be in error."""

    @property
    def implementation(self) -> Any:
        return import_module(f"{__name__}.{self.module}")

    @property
    def is_nmr(self) -> bool:
        return bool(self.axes[0].nucleus)

    @property
    def list_field(self) -> str:
        """The field of `Evidence` that holds its peaks."""
        return self.name if self.is_nmr else self.fields[-1]

    def position_of(self, peak: Any) -> tuple[float, ...]:
        return tuple(getattr(peak, axis.attribute) for axis in self.axes)


_C_BY_H = Axis("c", "13C", 1), Axis("h", "1H", 2)
_H_BY_H = Axis("h1", "1H", 2), Axis("h2", "1H", 2)
_ROWS = (
    Technique(
        name="c13",
        label="13C",
        fields=("c13", "dept"),
        axes=(Axis("shift", "13C", 1),),
        content="13C shifts",
        example="171.1, 60.4, 21.0",
        headings=("c13", "13c", "c13nmr", "13cnmr"),
        module="carbon",
    ),
    Technique(
        name="h1",
        label="1H",
        fields=("h1",),
        axes=(Axis("shift", "1H", 2),),
        content="1H signals",
        example="4.12 (q, 2H), 2.05 (s, 3H)",
        headings=("h1", "1h", "h1nmr", "1hnmr"),
        module="proton",
    ),
    Technique(
        name="hsqc",
        label="HSQC",
        fields=("hsqc",),
        axes=_C_BY_H,
        content="HSQC peaks",
        example="60.4/4.12, 21.0/2.05",
        headings=("hsqc",),
        module="hsqc",
    ),
    Technique(
        name="hmbc",
        label="HMBC",
        fields=("hmbc",),
        axes=_C_BY_H,
        content="HMBC peaks",
        example="171.1/4.12, 171.1/2.05",
        headings=("hmbc",),
        module="hmbc",
        is_correlation=True,
    ),
    Technique(
        name="cosy",
        label="COSY",
        fields=("cosy",),
        axes=_H_BY_H,
        content="COSY peaks",
        example="4.12/1.26",
        headings=("cosy",),
        module="cosy",
        is_correlation=True,
    ),
    Technique(
        name="noesy",
        label="NOESY",
        fields=("noesy",),
        axes=_H_BY_H,
        content="NOESY or ROESY peaks",
        example="4.12/2.05",
        headings=("noesy", "roesy"),
        module="noesy",
        is_correlation=True,
    ),
    Technique(
        name="ir",
        label="IR",
        fields=("ir", "ir_bands"),
        axes=(Axis("wavenumber", "", 0),),
        content="An IR spectrum, or its bands",
        example="1740, 1240, 1047",
        headings=("ir",),
        module="infrared",
    ),
)
TECHNIQUES: dict[str, Technique] = {technique.name: technique for technique in _ROWS}
