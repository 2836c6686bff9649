# What a probe for Linux needs beyond base/plain.cmake to be a board's agent. It needs only libc.
set(AGENT_SOURCES runner/agent/agent.c runner/agent/frame.c runner/agent/turn_order.c
    runner/recorders/family.c runner/recorders/fresh_memory.c runner/recorders/neighbours.c
    runner/recorders/sampler.c runner/recorders/switches.c runner/recorders/trace_writer.c
    runner/recorders/watcher.c)
