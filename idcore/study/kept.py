"""A stage whose result comes from data that the user brings later, such as new patients."""

from dataclasses import dataclass, replace
from typing import Any, cast

from idcore.progress import Progress, silent
from idcore.study.provenance import digest, versions
from idcore.study.recipe import Recipe
from idcore.study.stage import Found, Stage, unseen


def revised(result: Found, **changes: Any) -> Found:
    """As `replace`, but a saved result stays marked with its release."""
    new = replace(cast(Any, result), **changes)
    object.__setattr__(new, "release", result.release)
    return cast(Found, new)


@dataclass(eq=False, repr=False)
class KeptStage(Stage[Found]):
    """It computes nothing by itself. Its key is the model's, so other settings start empty."""

    recipe: Recipe

    def inputs(self) -> tuple[Any, ...]:
        return self.recipe.inputs(), self.hashes.outcome, self.settings.evaluation.horizon

    def builds_on(self) -> list[Stage[Any]]:
        return self.recipe.stages

    def compute(self, progress: Progress, show: Any) -> Found:
        return cast(Found, self.peek())

    def __call__(self, progress: Progress = silent, show: Any = unseen) -> Found:
        """What has been kept so far, or None."""
        return self.compute(progress, show)

    def keep(self, result: Found | None) -> None:
        self.slot.result, self.slot.versions = result, versions()
        if self.workers.cache.owner:
            self.workers.cache.put(self._own_key, [result])

    def recall(self) -> None:
        if kept := self.workers.cache.get_used(self._own_key):
            self.slot.result = kept[0]

    @property
    def _own_key(self) -> str:
        # Two visitors can have the same model, and must never see each other's patients.
        return digest(self._cache_key("kept"), self.workers.cache.owner)
