"""Make the shipped files from a data folder, stage by stage, and none that is up to date."""

import json
import shutil
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from molsleuth.errors import InputError
from molsleuth.evidence import Frozen
from molsleuth.files import locked, replacing
from molsleuth.library.installed import BUNDLED_LIBRARY
from molsleuth.models.network import BUNDLED, holds_models
from molsleuth.training.provenance import copy_with_record, digest_of
from molsleuth.training.recipe import read_recipe
from molsleuth.training.splits import HeldOut, Say
from molsleuth.training.stages import SHIPPED, STAGES, Stage, network
from molsleuth.training.stages.job import Job

HELD_OUT, CASES = Path("held_out.txt"), Path("cases")


def fit(
    data: Path,
    output: Path,
    recipes: Path,
    cases: Path | None = None,
    only: Sequence[str] = (),
    say: Say = print,
) -> list[str]:
    """Make `only` these files, or all, and return the names of the stages that had to run.

    Any other file that a stage uses is the output folder's, or else the bundled one.
    """
    if unknown := sorted(set(only) - set(SHIPPED)):
        raise InputError(f"{unknown[0]} is not a file to make; choose from {', '.join(SHIPPED)}")
    if not recipes.is_dir():
        raise InputError(
            f"there is no folder {recipes}; give the project's recipes/ with --recipes"
        )
    run = _Run(data.resolve(), output.resolve(), cases, say)
    plan = run.plan(recipes, only or SHIPPED)
    with locked(run.work / "fit"):
        return [stage.name for stage, recipe in plan if run.bring_up_to_date(stage, recipe)]


class _Run:
    def __init__(self, data: Path, output: Path, cases: Path | None, say: Say) -> None:
        self.data, self.output, self.work, self.say = data, output, output / "work", say
        self.held_out = HeldOut.read(data / HELD_OUT)
        self.cases = (cases or data / CASES).resolve()
        self.makers = {
            Path(name).relative_to("work"): stage
            for stage in STAGES
            for name in stage.makes
            if name not in SHIPPED
        }
        """The stage behind each path that a recipe may name and the data folder need not have."""

    def place_of(self, path: Path) -> Path:
        """Where the file is that a recipe names. A teacher's labels may come with the data."""
        maker = self.makers.get(path)
        if maker and not (maker.teacher and (self.data / path).exists()):
            return self.work / path
        return self.cases if path == CASES else self.data / path

    def plan(self, recipes: Path, files: Sequence[str]) -> list[tuple[Stage, Frozen]]:
        """The stages that lead to these files. A fault is found now, and not after hours."""
        wanted, plan = {self.output / name for name in files}, []
        for stage in reversed(STAGES):
            if wanted.isdisjoint(self.output / name for name in stage.makes):
                continue
            taken = [name for name in stage.makes if (self.output / name).exists()]
            if taken and not self.log_of(stage).exists():
                raise InputError(f"{self.output} has a {taken[0]} of its own; name an empty folder")
            plan.append((stage, recipe := _load(stage, recipes / f"{stage.name}.toml")))
            for path in _paths_in(recipe):
                if (place := self.place_of(path)) == self.work / path:
                    wanted.add(place)
                elif not place.exists():
                    cure = "give them with --cases" if path == CASES else "add it to the data"
                    raise InputError(f"{stage.name}.toml needs {place}; {cure}")
        return plan[::-1]

    def log_of(self, stage: Stage) -> Path:
        """Holds the record of the stage's last start and, once that ended, its files' digests."""
        return self.work / f"{stage.name}.json"

    def record_of(self, stage: Stage, recipe: Frozen) -> dict[str, Any]:
        places = {path: self.place_of(path) for path in _paths_in(recipe) if path != HELD_OUT}
        return {
            "stage": stage.name,
            "recipe": recipe.model_dump(mode="json"),
            "data": {p.as_posix(): digest_of(at) for p, at in places.items() if at.exists()},
            "held_out": digest_of(self.data / HELD_OUT),
            "models": {name: digest_of(self.shipped(name)) for name in stage.uses},
        }

    def shipped(self, name: str) -> Path:
        bundled = BUNDLED_LIBRARY if name == BUNDLED_LIBRARY.name else BUNDLED / name
        return self.output / name if (self.output / name).exists() else bundled

    def bring_up_to_date(self, stage: Stage, recipe: Frozen) -> bool:
        """Whether the stage had to run."""
        about, folder = self.record_of(stage, recipe), self.work / stage.name
        targets = {name: self.output / name for name in stage.makes}
        log = self.log_of(stage)
        last = json.loads(log.read_text()) if log.exists() else {"about": about}

        def state() -> dict[str, Any]:
            files = {name: path.exists() and digest_of(path) for name, path in targets.items()}
            return {"about": about, "files": files}

        if last == state():
            self.say(f"{stage.name}: up to date")
            return False
        if stage.teacher and not find_spec(stage.teacher):
            kept = all(path.exists() for path in targets.values())
            outcome = "its earlier labels are used" if kept else "training goes without its labels"
            self.say(f"{stage.name}: {stage.teacher} is not installed, so {outcome}")
            return False
        # Only a run of the very same inputs is resumed.
        if last["about"] != about and folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        _write(log, {"about": about})
        self.say(f"{stage.name}: making {', '.join(targets)}")
        models = self.output if holds_models(self.output) else BUNDLED
        fields = _relocated(recipe.model_dump(exclude_unset=True), self.place_of)
        inputs = {key: about[key] for key in ("data", "held_out", "models")}
        library = self.shipped(BUNDLED_LIBRARY.name)
        job = Job(self.data, self.held_out, models, folder, self.say, inputs, library)
        _module_of(stage).make(recipe.model_validate(fields), job)
        for target in targets.values():
            copy_with_record(folder / target.name, target, about)
        _write(log, state())
        return True


def _module_of(stage: Stage) -> ModuleType:
    return import_module(f"molsleuth.training.stages.{stage.module}")


def _load(stage: Stage, path: Path) -> Frozen:
    if (module := _module_of(stage)) is network:
        return network.load(path, stage.start_from, HELD_OUT)
    return read_recipe(path, lambda _: module.Recipe)


def _paths_in(recipe: Frozen) -> list[Path]:
    paths: list[Path] = []

    def note(path: Path) -> Path:
        paths.append(path)
        return path

    _relocated(recipe.model_dump(), note)
    return paths


def _relocated(value: Any, place_of: Callable[[Path], Path]) -> Any:
    """A recipe's fields, with each path in its place. A list loses the files that were not made."""
    if isinstance(value, dict):
        return {_relocated(k, place_of): _relocated(v, place_of) for k, v in value.items()}
    if isinstance(value, list):
        items = [_relocated(item, place_of) for item in value]
        return [item for item in items if not isinstance(item, Path) or item.exists()]
    return place_of(value) if isinstance(value, Path) else value


def _write(path: Path, fields: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(fields, indent=1).encode())
