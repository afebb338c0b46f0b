"""`gearwatch demo`"""

import click


@click.command("demo")
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to listen on every interface.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
def demo_command(host: str, port: int) -> None:
    """Serve a simulated fleet, live, from a temporary directory. It never touches real data."""
    from gearwatch.server.demo import run_demo

    run_demo(host, port, say=click.echo)
