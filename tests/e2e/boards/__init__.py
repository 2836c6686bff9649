"""Test boards: real ssh servers, each with a root of its own, in a network that nobody can reach.

The fixture `rack` (boards.fixtures) is that network, with the `ssh` that perfgate finds.

    board = rack.add(server="openssh" or "dropbear", **settings)    see board.Settings
    run = on_boards(measure, rack, benchmark, target={...})         on every board of the rack

An "openssh" board has Debian's programs and bash. A "dropbear" board has busybox and libraries, and
nothing else. On both, the user is not root, and a login prints a banner and more.

    board.host, .root, .snapshot(), .power_off(), .power_on(), .cut(how, after_packets)
    rack.calls(), .fail(how, call=1, matching="", times=1), .faults_fired(), .reset()
"""
