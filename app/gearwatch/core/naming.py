"""Parts of a gearbox, as a person would name them."""

import re


def part_name(part: str) -> str:
    """`stage1.sun` is "stage 1 sun gear", and `bearing.input` is "input bearing"."""
    if part.startswith("bearing."):
        name = part.removeprefix("bearing.")
        return name if "bearing" in name.lower() else f"{name} bearing"
    part = re.sub(r"^stage(\d+)\.(driver|driven|sun|planet|ring)\b", r"stage \1 \2 gear", part)
    return re.sub(r"^(stage|shaft)(\d+)", r"\1 \2", part).replace("driver gear", "driving gear")
