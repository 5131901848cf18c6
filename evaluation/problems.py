"""What is wrong with a user's file, in words that the user can act on."""

from pydantic import BaseModel


class Problem(BaseModel, frozen=True):
    message: str
    file: str = ""
    expected: str = ""
    found: str = ""

    def __str__(self) -> str:
        text = f"{self.file}: {self.message}" if self.file else self.message
        details = [f"{word} {value}" for word in ("expected", "found") if (value := getattr(self, word))]
        return f"{text} ({', '.join(details)})" if details else text


class Refused(Exception):
    """The file cannot be used. Any other exception is a fault of ours, never the user's."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
