import csv
import json

import numpy as np
import soundfile

from gearwatch.formats.manifest import read_manifest
from gearwatch_training.classifier.dataset import load_labelled
from gearwatch_training.classifier.network import Scaling
from gearwatch_training.classifier.recipe import make_recipe, make_views
from gearwatch_training.classifier.study import accuracy
from gearwatch_training.loop import one_thread, predict
from gearwatch_training.pgnn.method import train_cnn_a, train_cnn_b

TEETH = {"spur": [(32, 96), (48, 80)], "helical": [(16, 48), (24, 40)]}


def unpack(source, folder):
    """The first second of each recording, grouped by its nominal speed."""
    for family, pairs in TEETH.items():
        stages = [{"kind": "parallel", "driver": driver, "driven": driven} for driver, driven in pairs]
        (folder / family).write_text(json.dumps({"channels": ["in", "out"], "speed_rpm": 2100, "stages": stages}))
    lines = ["file,gearbox,sample_rate_hz,unit,speed_rpm,label,group"]
    for row in csv.DictReader((source / "recordings.csv").read_text().splitlines()):
        np.save(folder / f"{row['file']}.npy", soundfile.read(source / row["file"], frames=20_000)[0])
        lines.append("{file}.npy,{family},20000,g,{speed_rpm},{label},{nominal_hz}".format(**row))
    (folder / "manifest.csv").write_text("\n".join(lines))
    return read_manifest(folder / "manifest.csv")


@one_thread()
def test_fourteen_real_builds_are_told_apart_at_a_speed_below_all_in_training(real_data, tmp_path):
    data = load_labelled(unpack(real_data / "gears", tmp_path))
    known = np.array(data.groups) != "30"
    scalings = [Scaling.fitted(view[known], data.targets[known]) for view in data.inputs]
    views = make_views(data.inputs, data.targets, scalings)
    training, held_out = views.select(known), views.select(~known)
    recipe = make_recipe(training, labels=14)
    cnn_b = train_cnn_b(recipe, training, None, seed=0).network
    cnn_a = train_cnn_a(recipe, training, None, cnn_b=cnn_b, seed=0).network
    assert accuracy(predict(cnn_a, held_out.data), held_out.targets) > 0.92
