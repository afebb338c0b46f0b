"""One worker process: the API, the dashboard and the scheduler around one runtime."""
