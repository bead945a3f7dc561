"""The one error type whose message is meant for users."""

import logging
from collections.abc import Sequence
from typing import Self


class IdcoreError(ValueError):
    """Says what is wrong with the input, and what to do about it.

    Attributes
    ----------
    option : str or None
        The setting that would cure it. The app asks for it, and the command line names its flag.
    choices : tuple of str
        The values that the setting could take.
    file : str or None
        The name of the file at fault.

    Examples
    --------
    >>> try:
    ...     idcore.Settings(seed=-1)
    ... except idcore.IdcoreError as error:
    ...     print(error.option)
    seed
    """

    def __init__(
        self,
        message: str,
        option: str | None = None,
        choices: Sequence[str] = (),
        *,
        file: str | None = None,
    ):
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
        self.file = file
        self._complaint = ""

    @classmethod
    def of_setting(cls, option: str, complaint: str) -> Self:
        """An error whose message starts with the setting's name."""
        error = cls(f"{option} {complaint}", option)
        error._complaint = complaint
        return error

    def naming(self, setting: str) -> str:
        """The message, with the setting under the name that a flag or a widget gives it."""
        return f"{setting} {self._complaint}" if self._complaint else str(self)


def for_users(error: Exception) -> IdcoreError:
    if isinstance(error, IdcoreError):
        return error
    if isinstance(error, MemoryError):
        advice = "Close other programs, or use fewer workers or less data."
        return IdcoreError(f"This machine ran out of memory. {advice}", "jobs")
    if isinstance(error, OSError):
        return IdcoreError(f"{error}. Check the path, its permissions and the free disk space.")
    logging.getLogger("idcore").error("Unexpected failure", exc_info=error)
    return IdcoreError(
        f"idcore failed unexpectedly ({type(error).__name__}: {error}). Your data and earlier "
        "results are safe. Try other settings, and please report this with the log."
    )
