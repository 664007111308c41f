"""The error that the user can mend."""


class InputError(ValueError):
    """Bad data, parameters or files. The message is one line that names the cause and the fix."""


def one_line(error: BaseException) -> str:
    """Its message, to be quoted in an InputError."""
    return " ".join(str(error).split())
