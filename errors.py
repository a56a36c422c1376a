"""The one exception that users are meant to see."""


class KodkodError(Exception):
    """A refusal whose message names the cause and the way out."""
