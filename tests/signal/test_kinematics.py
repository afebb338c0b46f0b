import pytest

from gearwatch.core.gearbox import Bearing, ParallelStage, PlanetaryStage
from gearwatch.core.signal.kinematics import kinematics
from gearwatch.core.signal.line_layout import mesh_tones

PLANETARY = PlanetaryStage(sun=31, planet=31, ring=95, planets=3)


def test_the_second_mesh_of_two_parallel_stages_is_where_the_paper_finds_it():
    train = kinematics((ParallelStage(31, 63), ParallelStage(23, 39)), ())
    input_hz = 6.25 / train.shaft_orders[2]
    assert train.meshes[1].order * input_hz == pytest.approx(243.75, rel=1e-12)


def test_a_sun_driven_stage_has_the_reference_frequencies():
    (mesh,) = kinematics((PLANETARY,), ()).meshes
    orders = [mesh.carrier_order, mesh.order, *(gear.fault_order for gear in mesh.gears)]
    assert [20 * order for order in orders] == pytest.approx(
        [4.920635, 467.4603, 45.2381, 15.07937, 14.76190], rel=1e-6
    )


def test_driving_the_carrier_gives_the_same_frequencies_as_driving_the_sun():
    by_sun = kinematics((PLANETARY,), ())
    by_carrier = kinematics((PlanetaryStage(31, 31, 95, 3, driven_by="carrier"),), ())
    sun_order = by_carrier.shaft_orders[1]
    assert sun_order == pytest.approx(126 / 31, rel=1e-12)
    assert [gear.fault_order / sun_order for gear in by_carrier.meshes[0].gears] == pytest.approx(
        [gear.fault_order for gear in by_sun.meshes[0].gears], rel=1e-12
    )
    assert (by_sun.meshes[0].gears[0].shaft, by_carrier.meshes[0].gears[0].shaft) == (0, 1)


def test_three_planets_move_the_mesh_tone_to_multiples_of_three_carrier_orders():
    (mesh,) = kinematics((PLANETARY,), ()).meshes
    assert [tone / mesh.carrier_order for tone in mesh_tones(mesh, 1)] == pytest.approx([96, 93], abs=1e-9)
    assert [tone / mesh.carrier_order for tone in mesh_tones(mesh, 3)] == pytest.approx([285], abs=1e-9)


def test_a_bearing_has_the_reference_frequencies():
    (bearing,) = kinematics((), (Bearing("b", 0, 8, 2.0, 12.0, 15.0),)).bearings
    orders = [bearing.outer, bearing.inner, bearing.ball, bearing.cage]
    assert [25 * order for order in orders] == pytest.approx([83.9012, 116.0988, 73.0562, 10.4877], abs=1e-4)


def test_a_bearing_turns_with_its_own_shaft():
    bearings = tuple(Bearing(f"b{shaft}", shaft, 8, 2.0, 12.0) for shaft in (0, 1))
    fast, slow = kinematics((ParallelStage(20, 60),), bearings).bearings
    assert fast.outer / slow.outer == pytest.approx(3, rel=1e-12)
