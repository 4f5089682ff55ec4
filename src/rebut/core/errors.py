class UserError(Exception):
    """Wrong usage or set-up. The message is one sentence that names the cause and the remedy."""
