"""What block analysis finds."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from idcore.dimension.settings import BlockSettings

Verdict = Literal["structured", "faint", "no_structure", "tied"]


@dataclass(frozen=True)
class Estimate:
    id: float
    sd: float
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class NoiseFloor:
    """The view against a copy in which each feature is shuffled across samples."""

    blocks: pd.DataFrame  # size, id, sd: the shuffled view's curve
    spectrum: pd.DataFrame  # component, view, shuffled: shares of the variance
    threshold: float  # the share of variance that a component must exceed to count
    components: int  # principal components above the threshold
    tied: float  # the share of values that equal their feature's median
    verdict: Verdict  # unless "structured", the components size the view

    @property
    def id(self) -> float:
        """What the shuffled view reads at the largest block."""
        return float(self.blocks["id"].iloc[-1])


@dataclass(frozen=True)
class BlockAnalysis:
    """A finished analysis, or a snapshot of one. Estimates are 0 until they are known."""

    samples: int
    features: int
    settings: BlockSettings
    seed: int
    blocks: pd.DataFrame  # size, id, sd, cumulative_mean, total_sd
    global_id: float = 0.0
    global_sd: float = 0.0
    id: float = 0.0
    sd: float = 0.0
    plateau: int | None = None  # L_p
    plateau_interval: tuple[int, int] | None = None  # 10% to 90%, under the steady rule
    dimension: int = 0  # the size that extraction keeps
    keep: int = 0  # the features that selection keeps
    noise: NoiseFloor | None = None
    duplicates: int = 0  # samples left out as copies of others
    danco_k: int | None = None
    danco_curve: pd.DataFrame | None = None  # k, id
    notes: tuple[str, ...] = ()
    fraction: float = 0.0  # of the work done
    done: bool = False

    @property
    def summary(self) -> str:
        """The finding, to follow the view's name."""
        if not self.done:
            return "is being measured"
        if self.noise and self.noise.verdict == "no_structure":
            return "shows no structure: it looks the same with its values shuffled"
        if self.noise and self.noise.verdict != "structured":
            flaw = "tied values" if self.noise.verdict == "tied" else "noise"
            return (
                f"is mostly {flaw}, with {counted(self.noise.components, 'pattern')} standing out"
            )
        if self.features == 1:
            return "has a single feature, and so 1 dimension"
        if self.id == 0:
            return "has too few different values for its dimensions to be counted"
        found = f"has about {counted(max(1, round(self.id)), 'dimension')}"
        if self.plateau is None:
            return f"{found}; all {self.features:,} of its features are kept"
        return f"{found}; any {self.plateau:,} of its {self.features:,} features show as many"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
