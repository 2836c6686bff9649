"""Energy from the power rails in a Perfetto trace."""

import random
from collections import defaultdict

import numpy
import phone
import pytest
from analysis import analyze, inspect
from excerpts import packets_of, trim
from harness import run_perfgate
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from phone import MS

PIXEL = "traces/perfetto/a13_pixel6a_compact_sched_full.pftrace"


def with_rails(device, working_mw=3000, every_ms=100):
    """The screen takes 200 mW. The processor takes `working_mw` in an inference, or else 100."""
    starts = [e.time // MS for e in device.events if e.values[0] == f"B|{phone.APP}|invoke@-1/0"]
    trace = phone.as_trace(device)
    for now_ms in range(100_000, device.now // MS + every_ms, every_ms):
        rails = trace.packet.add(timestamp=now_ms * MS, trusted_packet_sequence_id=4).power_rails
        if now_ms == 100_000:
            rails.rail_descriptor.add(index=0, rail_name="VSYS_DISPLAY", subsys_name="Display")
            rails.rail_descriptor.add(index=7, rail_name="VDD_CPU", subsys_name="CPU(BIG)")
        worked_ms = sum(min(max(now_ms - start, 0), 10) for start in starts)
        processor = 100 * now_ms + (working_mw - 100) * worked_ms
        rails.energy_data.add(index=0, timestamp_ms=now_ms, energy=200 * now_ms)
        rails.energy_data.add(index=7, timestamp_ms=now_ms, energy=processor)
    return trace


def one_period_mj(working_mw):
    """An inference of 10 ms starts every 33."""
    return (200 * 33 + working_mw * 10 + 100 * 23) / 1000


def rail_packets(trace):
    return [packet for packet in trace.packet if packet.HasField("power_rails")]


def test_energy_is_given_for_the_traced_time_and_for_an_inference():
    content = with_rails(phone.record(100, threads=1)).SerializeToString()
    energy = inspect(content)["energy"]
    assert (energy["duration_ns"], energy["interval_ns"]) == (3400 * MS, 100 * MS)
    assert energy["rails"] == [
        {"name": "VDD_CPU", "subsystem": "CPU(BIG)", "energy_mj": pytest.approx(340 + 2900)},
        {"name": "VSYS_DISPLAY", "subsystem": "Display", "energy_mj": pytest.approx(680)},
    ]
    assert energy["energy_mj"] == pytest.approx(3920)
    found = analyze(content)
    assert found.median("energy_per_inference_mj") == pytest.approx(one_period_mj(3000), rel=0.02)
    assert "2 power rails counted" in found.case["notes"][-1]
    assert "pauses between them (69% of that time)" in found.case["notes"][-1]
    shown = run_perfgate("inspect", "-", input=content).stdout
    assert "(1153 mW) on 2 power rails" in shown and "CPU(BIG) VDD_CPU" in shown


def test_a_long_pause_is_charged_to_no_inference():
    def pause(device, number):
        device.now += 5000 * MS * (number == 49)

    trace = with_rails(phone.record(100, threads=1, each=pause))
    energy = inspect(trace.SerializeToString())["energy"]
    assert energy["per_inference_mj"] == pytest.approx(one_period_mj(3000), rel=0.05)


def test_readings_count_by_their_own_times_in_any_order():
    trace = with_rails(phone.record(40, threads=1))
    wanted = inspect(trace.SerializeToString())["energy"]
    repeats = [pb.TracePacket(power_rails=p.power_rails, timestamp=1) for p in rail_packets(trace)]
    random.Random(1).shuffle(repeats)
    shuffled = pb.Trace(packet=[*repeats, *trace.packet])
    assert inspect(shuffled.SerializeToString())["energy"] == wanted
    for packet in rail_packets(trace):
        for reading in packet.power_rails.energy_data:
            reading.ClearField("timestamp_ms")
    assert inspect(trace.SerializeToString())["energy"] == wanted


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("seldom read", "read every 500 ms, so the energy of one inference needs"),
        ("reset", "counter falls"),
        ("read once", "does not hold two readings"),
        ("lost events", "events were lost"),
    ],
)
def test_no_energy_is_made_up(trouble, words):
    device = phone.record(40, threads=1)
    if trouble == "lost events":
        device.add(-500, 4, 0, "lost", 9)
    trace = with_rails(device, every_ms=500 if trouble == "seldom read" else 100)
    if trouble == "reset":
        rail_packets(trace)[-1].power_rails.energy_data[1].energy = 5
    for packet in rail_packets(trace)[1:] if trouble == "read once" else ():
        packet.ClearField("power_rails")
    case = analyze(trace.SerializeToString()).case
    assert "energy_per_inference_mj" not in case["metrics"] and words in case["notes"][-1]


def test_energy_can_be_gated(tmp_path):
    (tmp_path / "gates.yaml").write_text("gates: {energy: {max_regression: 10%}}\n")
    for side, working_mw in [("old", 3000), ("same", 3000), ("new", 4500)]:
        (tmp_path / side).mkdir()
        for launch in range(6):
            trace = with_rails(phone.record(30, threads=1), working_mw + launch)
            (tmp_path / side / f"{launch}.pftrace").write_bytes(trace.SerializeToString())
    flags = ("--against", tmp_path / "old", "--config", tmp_path / "gates.yaml")
    assert run_perfgate("analyze", tmp_path / "same", *flags).returncode == 0
    done = run_perfgate("analyze", tmp_path / "new", *flags)
    assert done.returncode == 1 and "energy" in done.stdout


def test_an_excerpt_names_its_rails_beside_their_first_readings_and_gives_no_energy(tmp_path):
    content, out = with_rails(phone.record(40, threads=1)).SerializeToString(), tmp_path / "excerpt"
    trim(content, out, "--from", "0.45s", "--to", "1.2s")
    first, *later = (p.power_rails for p in rail_packets(pb.Trace.FromString(out.read_bytes())))
    assert len(first.rail_descriptor) == len(first.energy_data) == 2
    assert later and not any(rails.rail_descriptor for rails in later)
    assert "energy" not in inspect(out.read_bytes())
    trim(content, out, "--from", "0.43s", "--to", "0.47s")
    assert not rail_packets(pb.Trace.FromString(out.read_bytes()))


def test_a_pixels_rails_add_up_as_numpy_adds_them(corpus):
    content, readings = (corpus / PIXEL).read_bytes(), defaultdict(dict)
    for packet in packets_of(content):
        for reading in packet.power_rails.energy_data:
            readings[reading.index][reading.timestamp_ms] = reading.energy / 1000
    ends = [max(map(min, readings.values())), min(map(max, readings.values()))]
    levels = (numpy.interp(ends, list(rail), list(rail.values())) for rail in readings.values())
    wanted = sorted((last - first for first, last in levels), reverse=True)
    energy = inspect(content)["energy"]
    assert [rail["energy_mj"] for rail in energy["rails"]] == pytest.approx(wanted, rel=1e-5)
    assert energy["energy_mj"] == pytest.approx(sum(wanted), rel=1e-5)
    assert energy["rails"][0]["name"] == "S4M_VDD_CPUCL0"
