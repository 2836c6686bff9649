"""Spoils a run on a board at one place after another: at each ssh call, or each packet."""

from android.faults import spoil_in_turn

from .rack import on_boards

# A hang lasts this long, and a login on a busy machine must fit into it.
TARGET = {"call_timeout": "5s", "reconnects": 10}


def runner(measure, rack, benchmark):
    return lambda: on_boards(measure, rack, benchmark, target=TARGET, sampling={"max_time": "1ms"})


def fail_calls(measure, rack, board, benchmark, how, verdict, every=1, first=1):
    return spoil_in_turn(
        runner(measure, rack, benchmark),
        rack,
        board,
        lambda call: rack.fail(how, call=call),
        lambda: range(first, len(rack.calls()) + 1, every),
        verdict,
    )


def cut_link(measure, rack, board, benchmark, how, verdict, every=1):
    """All launches pass through one call, so only this can spoil each of them."""
    return spoil_in_turn(
        runner(measure, rack, benchmark),
        rack,
        board,
        lambda packets: board.cut(how, packets),
        lambda: range(0, (board.orders / "packets").stat().st_size, every),
        verdict,
    )
