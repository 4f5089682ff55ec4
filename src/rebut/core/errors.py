class UserError(Exception):
    """Wrong usage or set-up. The message is one sentence that names the cause and the remedy."""


def explained(error: Exception) -> str:
    """One sentence, whatever went wrong."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror}; check the path and its permissions."
    return f"A defect in rebut stopped it ({error!r}); REBUT_DEBUG=1 shows where."
