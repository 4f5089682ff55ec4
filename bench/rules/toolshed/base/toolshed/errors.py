class Refused(Exception):
    """The desk cannot do what was asked."""

    def __init__(self, code, message):
        super().__init__(message)
        self.code = code
