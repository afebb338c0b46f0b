"""Times in text and in file names. A time zone is never guessed."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gearwatch.core.errors import InvalidInputError

TIME_IN_NAME = re.compile(
    r"""(?<![0-9])
    (?P<year>(?:19|20)[0-9]{2}) (?P<mark>[-._]?) (?P<month>0[1-9]|1[0-2]) (?P=mark) (?P<day>[0-3][0-9]) [-._T ]?
    (?P<hour>[0-2][0-9]) [-._:h]? (?P<minute>[0-5][0-9])
    (?: [-._:m]? (?P<second>[0-5][0-9]) (?: [.,] (?P<fraction>[0-9]{1,9}) )? )?
    (?: [_ ]? (?P<utc>Z|UTC)(?![A-Za-z+]|-[0-9]{1,2}(?![0-9]))
      | (?:[_ ]?UTC)? (?P<sign>[+-]) (?P<hours>0[0-9]|1[0-4]) [-:_]? (?P<minutes>00|30|45) (?![0-9])
      | (?![0-9]) )""",
    re.VERBOSE,
)


def parse_zone(text: str) -> tzinfo:
    """Read `UTC`, an offset such as `+02:00`, or a name such as `Europe/Berlin`."""
    try:
        if text.upper() in ("UTC", "Z"):
            return UTC
        return datetime.strptime(text, "%z").tzinfo or UTC if text.startswith(("+", "-")) else ZoneInfo(text)
    except (ValueError, OSError, ZoneInfoNotFoundError) as error:
        raise InvalidInputError(
            f"unknown time zone {text[:40]!r}; use UTC, an offset such as +02:00, or a name such as Europe/Berlin"
        ) from error


def parse_time(text: str, *, zone: tzinfo | None = None) -> datetime:
    """Read an ISO 8601 time, as UTC. `zone` serves only when the text has none."""
    try:
        moment = datetime.fromisoformat(re.sub(r"\s*(UTC|GMT|z)$", "Z", text))
        return _in_utc(moment, zone, text)
    except InvalidInputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(f"{text[:40]!r} is not a time such as 2024-01-05T10:00:00Z") from error


def time_in_name(name: str, *, zone: tzinfo | None) -> datetime:
    """The first time in a name such as `2024-01-05T10-00-00Z.wav`, `20240105_100000.csv` or `2004.02.12.10.32.39`."""
    match = TIME_IN_NAME.search(name)
    if match is None:
        raise InvalidInputError(f"the name {name!r} holds no time such as 2024-01-05T10-00-00Z or 20240105_100000")
    parts = match.groupdict(default="00")
    text = "{year}-{month}-{day}T{hour}:{minute}:{second}".format_map(parts)
    if match["fraction"]:
        text += f".{match['fraction']}"
    if match["sign"] == "-" and "T" not in match[0]:
        if zone is None:
            raise InvalidInputError(f"the end of {match[0]!r} may be a time zone or a counter; give the zone")
    elif match["sign"]:
        text += "{sign}{hours}:{minutes}".format_map(parts)
    return parse_time(text + ("Z" if match["utc"] else ""), zone=zone)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _in_utc(moment: datetime, zone: tzinfo | None, text: str) -> datetime:
    if moment.tzinfo is None:
        if zone is None:
            raise InvalidInputError(f"the time {text!r} has no time zone; add Z or an offset, or give the zone")
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InvalidInputError(f"the time {text!r} falls in a clock change in {zone}; write it with its offset")
    return moment.astimezone(UTC)
