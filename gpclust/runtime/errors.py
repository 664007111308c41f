"""The error that the user can mend."""


class InputError(ValueError):
    """Bad data, parameters or files. The message is one line that names the cause and the fix."""
