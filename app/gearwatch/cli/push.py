"""`gearwatch push`: the edge box's side."""

import logging
import os
from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from gearwatch.cli.options import zone_option

TIMEOUT_S = 120


@click.command("push")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path))
@click.option("--url", required=True, help="Of the service, as in https://gearwatch.example.com.")
@click.option("--gearbox", "gearbox_id", required=True, help="The id of a registered gearbox.")
@click.option("--sample-rate-hz", type=float, help="Needed unless the files state it.")
@click.option("--unit", help="Needed unless the files state it.")
@click.option("--speed-rpm", type=click.FloatRange(min=0), help="Of shaft 0, if not the gearbox's usual speed.")
@click.option("--load", type=click.FloatRange(min=0), help="A share of rated load.")
@click.option("--columns", metavar="5,6", help="The columns that hold the channels, counted from 1.")
@zone_option
@click.option(
    "--settle-s",
    type=click.FloatRange(0, 86_400),
    default=5.0,
    show_default=True,
    help="How long a file must lie unchanged.",
)
@click.option("--delete", is_flag=True, help="Delete acknowledged files, instead of moving them to FOLDER/sent.")
@click.option("--once", is_flag=True, help="Send what is there and stop; exit with 1 if any file was not stored.")
def push_command(
    folder: Path,
    url: str,
    gearbox_id: str,
    zone: tzinfo | None,
    settle_s: float,
    delete: bool,
    once: bool,
    **facts: Any,
) -> None:
    """Watch FOLDER and send its snapshots. Their names hold their times, and GEARWATCH_KEY the key."""
    import httpx

    from gearwatch.core.signal.units import parse_unit
    from gearwatch.edge.outbox import Outbox
    from gearwatch.edge.push import Pusher
    from gearwatch.edge.uplink import Uplink
    from gearwatch.formats.contents import parse_columns
    from gearwatch.formats.gearbox_spec import check_gearbox_id

    key = os.environ.get("GEARWATCH_KEY", "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise click.UsageError("set GEARWATCH_KEY to a key from `gearwatch keys create --role ingest`")
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise click.BadParameter(str(error), param_hint="--url") from error
    if address.scheme not in ("http", "https") or not address.host:
        raise click.BadParameter("it must start with http:// or https:// and name a host", param_hint="--url")
    facts = {name: value for name, value in facts.items() if value is not None}
    for name, check in (("unit", parse_unit), ("columns", parse_columns)):
        if name in facts:  # a slip here would have every file refused
            check(facts[name])
    outbox = Outbox(folder, zone=zone, settle_s=settle_s, delete_sent=delete)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("gearwatch.edge").setLevel(logging.INFO)
    with httpx.Client(base_url=address, headers={"Authorization": f"Bearer {key}"}, timeout=TIMEOUT_S) as client:
        pusher = Pusher(outbox, Uplink(client, check_gearbox_id(gearbox_id), facts))
        if not once:
            pusher.watch()
        waiting = pusher.drain() + len(outbox.untimed)
    click.echo(f"{pusher.counts['acknowledged']:,} stored, {pusher.counts['refused']:,} refused, {waiting:,} left")
    if waiting or pusher.counts["refused"]:
        raise SystemExit(1)
