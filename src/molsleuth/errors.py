"""The one error that users are meant to see."""

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause and the cure."""

    @classmethod
    def from_validation(cls, error: ValidationError) -> "InputError":
        """Say where the first fault is, and what it is."""
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "value_error":
            return cls(message)
        place = " ".join(f"#{p + 1}" if isinstance(p, int) else p for p in fault["loc"])
        if fault["type"] == "extra_forbidden":
            return cls(f"{place!r} is not a known field; check its spelling")
        if fault["type"] == "missing":
            return cls(f"{place} is missing")
        return cls(f"{place or 'input'}: {message.lower()}, not {fault['input']!r:.40}")


def damaged(why: str) -> InputError:
    return InputError(f"the file is truncated or damaged ({why}); copy or export it again")
