"""Picking small values out of JSON of any shape. The hook loads this: keep it lean."""


def pick(value: object, *path: str | int) -> object:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def text(value: object, *path: str | int) -> str:
    """The string or whole number at `path`, or "". It is cut to 4096 characters."""
    found = pick(value, *path)
    return str(found)[:4096] if type(found) in (str, int) else ""


def items(value: object, *path: str | int) -> list[object]:
    """The list at `path`, or an empty one."""
    found = pick(value, *path)
    return found if isinstance(found, list) else []
