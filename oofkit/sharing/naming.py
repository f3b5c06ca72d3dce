"""What the name of a file or column says: its part in a model, and which model."""

import re
from typing import Literal, TypeAlias

Part: TypeAlias = Literal["oof", "test"]
Key: TypeAlias = tuple[str, ...]

WORD = re.compile(r"\d+\.\d+|\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_PHRASES = re.compile(r"(?i)(out[ _-]?of|all)[ _-]?folds?")
# From the most telling to the least: `oof_test` is a test file, and `train_preds` is not.
_TIERS: tuple[tuple[Part, str], ...] = (
    ("test", "test tst testing"),
    ("oof", "oof oofs train trn training val valid validation holdout"),
    ("test", "sub subs subm submit submission submissions te"),
    ("oof", "cv tr"),
    ("test", "pred preds predict predicted prediction predictions"),
)
_FILLERS = frozenset(
    f"oof {_TIERS[-1][1]} prob probs proba probas probability probabilities".split()
)
_SAYS_PART = _FILLERS.union(*(tier.split() for _, tier in _TIERS))


def words(name: str) -> Key:
    """The words of a name, whatever joins them.

    >>> words("OOFPreds-lgb2_0.91"), words("v1_all_fold")
    (('oof', 'preds', 'lgb', '2', '0.91'), ('v', '1', 'oof'))
    """
    return tuple(word.casefold() for word in WORD.findall(_PHRASES.sub("_oof_", name)))


def part_named(name: Key) -> Part | None:
    """Which of a model's two parts a name claims to be."""
    return next((part for part, tier in _TIERS if not set(tier.split()).isdisjoint(name)), None)


def says_prediction(name: Key) -> bool:
    return not _FILLERS.isdisjoint(name)


def strict_key(name: Key, part: Part) -> Key:
    """A name less the one word that says its part: ``oof_lgb_cv`` keeps its ``cv``."""
    for tier in (tier.split() for says, tier in _TIERS if says == part):
        for at, word in enumerate(name):
            if word in tier:
                return (*name[:at], *name[at + 1 :])
    return name


def loose_key(name: Key) -> Key:
    """A name less every word that could say its part."""
    return tuple(word for word in name if word not in _SAYS_PART)


def model_name(oof: str, test: str) -> str:
    """What the names of a model's two parts have in common, which may be nothing.

    >>> model_name("oof_LGB-v2", "pred_LGB-v2"), model_name("train_preds_xgb_cv", "test_xgb_cv")
    ('LGB-v2', 'xgb_cv')
    """
    dropped = _FILLERS | (_SAYS_PART - set(words(test)))
    marked = WORD.sub(
        lambda word: "\0" if word[0].casefold() in dropped else word[0], _PHRASES.sub("oof", oof)
    )
    return re.sub(r"\0[\0 _.-]*", "", marked).strip(" _.-")
