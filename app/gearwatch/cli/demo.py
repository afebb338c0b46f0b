"""`gearwatch demo`"""

import click

from gearwatch.cli.options import host_option, port_option


@click.command("demo")
@host_option
@port_option
def demo_command(host: str, port: int) -> None:
    """Serve a simulated fleet, live, from a temporary directory. It never touches real data."""
    from gearwatch.server.demo import run_demo

    run_demo(host, port, say=click.echo)
