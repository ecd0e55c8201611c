"""The one exception for failures that a user can act on."""


class UserError(Exception):
    """Its message names the thing, the cause and the fix. The CLI prints it with no traceback."""
