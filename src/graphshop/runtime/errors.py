"""The errors that a user can mend. The command line prints them without a traceback."""

from importlib.util import find_spec


class InputError(ValueError):
    """Bad input. Each problem names its place and says what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class MissingExtraError(ImportError):
    """An optional dependency is needed and not installed."""


def require(module: str, *, extra: str) -> None:
    """Refuse in one line, naming the extra, where `module` is not installed."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f'This needs {module}, from the [{extra}] extra. In the graphshop folder: pip install ".[{extra}]"'
        )
