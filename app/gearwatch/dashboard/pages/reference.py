"""The API reference, rendered from the OpenAPI schema. Like the schema, it needs no sign-in."""

import json
from collections import defaultdict
from typing import Any

from fastapi import Request, Response

from gearwatch.dashboard import visitors
from gearwatch.dashboard.rendering import render
from gearwatch.dashboard.routing import page_router

router = page_router()


@router.get("/docs")
def reference_page(request: Request) -> Response:
    visitors.recognise(request)
    schema = request.app.openapi()
    by_tag: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            by_tag[operation.get("tags", ["other"])[0]].append(operation | {"method": method.upper(), "path": path})
    models = schema["components"]["schemas"]
    examples = {name: json.dumps(each["examples"][0], indent=2) for name, each in models.items() if "examples" in each}
    return render(request, "reference.html", info=schema["info"], by_tag=by_tag, models=models, examples=examples)
