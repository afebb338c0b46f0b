"""Parts and probabilities, as a person would say them."""

import re


def part_name(part: str) -> str:
    """`stage1.sun` is "stage 1 sun gear", and `bearing.input` is "input bearing"."""
    if part.startswith("bearing."):
        name = part.removeprefix("bearing.")
        return name if "bearing" in name.lower() else f"{name} bearing"
    part = re.sub(r"^stage(\d+)\.(driver|driven|sun|planet|ring)\b", r"stage \1 \2 gear", part)
    return re.sub(r"^(stage|shaft)(\d+)", r"\1 \2", part).replace("driver gear", "driving gear")


def chance(probability: float) -> str:
    """A forecast's scenarios reach to about one in a hundred, so nothing finer is claimed."""
    if 0.01 <= probability <= 0.99:
        return f"{100 * probability:.0f} %"
    return "under 1 %" if probability < 0.01 else "over 99 %"
