"""A run counts only if it did its work."""


class Invalid(Exception):
    """Says what a run failed to do."""


def expect(subject: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Invalid(f"{subject}: {found}, where {wanted} is right")
