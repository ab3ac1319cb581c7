"""`secret`, by which a test says itself what to hide."""

from twinstrument.testing._secrets import other_runners
from twinstrument.testing._secrets.secrets import mark


def secret(text: str) -> str:
    """Mark a text as a secret, so that no report, trace or generated file shows it, and return it.

    In a pytest test or its own fixtures it holds for that test. Anywhere else it holds for all.
    """
    if not isinstance(text, str):
        raise TypeError(f"secret() takes a str, not {type(text).__name__}")
    mark(text)
    other_runners.watch()
    return text
