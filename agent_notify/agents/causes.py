"""Why a turn failed, by the HTTP status of its last call. The hook loads this: keep it lean."""

_BY_STATUS = {
    "401": "authentication",
    "403": "authentication",
    "402": "usage limit",
    "429": "rate limit",
}


def of_status(status: str) -> str:
    return "server error" if status.startswith("5") else _BY_STATUS.get(status, "")
