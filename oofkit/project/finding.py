"""Telling from their names which files are train, test, labels and the sample submission."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from oofkit.errors import OofkitError, few
from oofkit.tables import TABLE_SUFFIXES, Source, list_files

_WORD = re.compile(r"[vV]\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|训练|测试|提交|样例|示例|标签|[^\W_]")
_CUES = {
    "train": r"x?train(ing)?(set|data)?|训练",
    "test": r"x?test(ing)?(set|data|[ab])?|unlabell?ed|eval(uation)?|测试",
    "labels": r"(train)?(labels?|targets?)|y(train)?|标签",
    "submission": r"(sample)?(submissions?|submit|sub)(format|sample|example)?|提交",
    "sample": r"sample(sub.*)?|sub.*(format|sample|example)|format|example|template|样例|示例",
    # These say nothing on which of two files is meant. A later version may well be.
    "filler": r"set|data|features?|values|x|csv|with(out)?|no|集|数|据|v\d+|new|updated|fixed",
}
_NOUNS = {"sample": "the sample submission", "labels": "the labels"}


@dataclass(frozen=True)
class _Name:
    source: Source
    cues: frozenset[str]
    extra_words: int
    depth: int

    @property
    def role(self) -> str | None:
        if "submission" in self.cues or self.cues - {"filler"} == {"sample"}:
            return "sample"
        return next((role for role in ("test", "labels", "train") if role in self.cues), None)

    @property
    def rank(self) -> tuple[bool, int, bool, int]:
        """Plain names first: ``train`` before ``train_lgbm``, ``test`` before ``test_labels``."""
        is_odd = ("sample" in self.cues) != (self.role == "sample")
        is_answers = self.role == "test" and "labels" in self.cues
        return is_odd, self.extra_words, is_answers, self.depth


@dataclass(frozen=True)
class Candidates:
    """The tables in a folder or zip, and for each role those that suit it equally well."""

    data: Path
    tables: list[Source]
    best: dict[str, list[Source]]

    def one(self, role: str) -> Source | None:
        found = self.best.get(role, [])
        if len(found) > 1:
            raise OofkitError(
                f"{self.data} has {len(found)} files that could be {_NOUNS.get(role, role)}: "
                f"{few(map(self.shown, found), 6)}. Choose one with --{role}."
            )
        return found[0] if found else None

    def shown(self, source: Source) -> str:
        return Path(str(source)).relative_to(self.data).as_posix()

    def listed(self) -> str:
        return few(map(self.shown, self.tables), 8) or "no CSV or Parquet file"


def find_tables(data: Path, ours: Collection[Path] = ()) -> Candidates:
    """Look through a folder or zip, past the folders and files that oofkit itself writes."""
    base = data.resolve()
    inside = [path.resolve() for path in ours if path.resolve().is_relative_to(base)]
    skipped = [data / path.relative_to(base) for path in inside]
    names = [
        _name(source, data)
        for source in list_files(data)
        if source.suffix in (*TABLE_SUFFIXES, ".zip")  # a zip here is damaged, and will say so
        and not any(source.path.is_relative_to(path) for path in skipped)
    ]
    roles = {name.role for name in names if name.role}
    best = {role: _best([name for name in names if name.role == role]) for role in roles}
    return Candidates(data, [name.source for name in names], best)


def _name(source: Source, data: Path) -> _Name:
    folders = Path(str(source)).relative_to(data).parts[:-1]
    words = _words(source.stem)
    if folders and not _cues(words) & {"train", "test", "submission", "sample"}:
        words += [word for word in _words(folders[-1]) if _cues([word]) & {"train", "test"}]
    extra = sum(not _cues([word]) for word in words)
    return _Name(source, _cues(words), extra, len(folders))


def _words(stem: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(stem)]


def _cues(words: list[str]) -> frozenset[str]:
    return frozenset(
        cue for cue, pattern in _CUES.items() if any(re.fullmatch(pattern, w) for w in words)
    )


def _best(names: list[_Name]) -> list[Source]:
    """One table in two formats, or both packed and unpacked, counts once."""
    top = min(name.rank for name in names)
    tied = [name.source for name in names if name.rank == top]
    return list({(Path(str(s)).parent, s.stem): s for s in reversed(tied)}.values())[::-1]
