"""Logs as one JSON object a line. Query strings, headers and receivers' URLs are never among them."""

from typing import Any

from pythonjsonlogger.core import RESERVED_ATTRS


def log_config(level: str) -> dict[str, Any]:
    formatter = {
        "()": "pythonjsonlogger.msgspec.MsgspecFormatter",
        "fmt": "%(levelname)s %(name)s %(message)s",
        "rename_fields": {"levelname": "level", "name": "logger"},
        "reserved_attrs": [*RESERVED_ATTRS, "color_message"],  # uvicorn adds a twin of its messages for terminals
        "timestamp": True,
    }
    quiet = ("alembic", "apprise", "apscheduler", "boto3", "botocore", "httpcore", "httpx", "urllib3")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": level, "handlers": ["stderr"]},
        "loggers": {name: {"level": "ERROR"} for name in quiet},
    }
