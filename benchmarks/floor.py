"""The floor for ingest: a route that only reads the body and commits it to SQLite, as durably as Gearwatch does."""

import os
import sqlite3
from pathlib import Path

import click
import uvicorn
from fastapi import FastAPI, Request


@click.command()
@click.option("--port", type=int)
def main(port: int) -> None:
    app = FastAPI()
    database = sqlite3.connect(Path(os.environ["GEARWATCH_DATA_DIR"]) / "floor.db")
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE bodies (body BLOB)")

    @app.post("/", status_code=201)
    async def commit(request: Request) -> None:
        with database:
            database.execute("INSERT INTO bodies VALUES (?)", (await request.body(),))

    app.get("/readyz")(lambda: None)
    uvicorn.run(app, port=port, access_log=False, log_level="warning")


if __name__ == "__main__":
    main()
