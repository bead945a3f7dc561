"""The one error type whose message is meant for users."""

from collections.abc import Sequence


class IdcoreError(ValueError):
    """Says what is wrong with the input and what to do about it.

    When the cure is an answer from the user, `option` names the setting that takes it and
    `choices` lists the answers, so that the app can ask and the command line can name its flag.
    """

    def __init__(self, message: str, option: str | None = None, choices: Sequence[str] = ()):
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
