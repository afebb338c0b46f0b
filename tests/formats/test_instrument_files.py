import json

import pytest
from click.testing import CliRunner

from gearwatch.cli.main import main


def test_every_public_instrument_file_reads_as_its_usual_library_reads_it(real_data):
    folder = real_data / "formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        result = CliRunner().invoke(main, ["inspect", str(folder / name), "--json", *expected.pop("options", [])])
        if "refused" in expected:
            assert result.exit_code == 1, name
            assert expected["refused"] in result.stderr
        else:
            assert result.exit_code == 0, (name, result.output)
            assert json.loads(result.stdout) == expected | {"rms": pytest.approx(expected["rms"], rel=1e-5)}, name
