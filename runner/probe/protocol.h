/*
 * The words that pass between perfgate and its probe, over a pipe or a remote shell.
 *
 * A message is one line of words parted by single spaces. In a word, '%', spaces and control
 * characters are written as %XX, and the empty word as "%". Times are CLOCK_BOOTTIME nanoseconds.
 *
 * Orders, on the probe's standard input:
 *   set KEY VALUE...             a setting for `load`; a key may come more than once
 *   load BACKEND                 load the workload
 *   run LEAST TIME MOST          run at least LEAST times and for TIME, but at most MOST times
 *   phase PHASE                  from now on an inference is a `token` or a `prompt`; see below
 *   stay CPU                     keep the working threads on that CPU and the next; see placing.h
 *   slices COUNT LENGTH BY_CPU   run COUNT times, and pause after each slice; see slicing.h
 *
 * Replies, on its standard output. `load`, `run` and `slices` end in `done` or `error`:
 *   fact KEY VALUE               something observed, such as the CPUs it may use
 *   shape CHOSEN NAME SIZES      of an input; CHOSEN is 0 where the model leaves no choice
 *   loaded START DURATION
 *   inference START DURATION     without any pauses
 *   delay DURATION               if asked for: the part of that for which other work held it up
 *   usage ON_CPU DOUBT CROWDED SLEPT CPU    of the whole order; see delay.h
 *   paused                       it goes on when it reads a newline
 *   first_token DURATION         for each prompt: what tokenising and sampling add to it
 *   output_size COUNT            if asked for: the values in one output, for each inference
 *   output_shape NAME SIZES      if asked for: of each output, after the first run
 *   slice START DURATION NAME    traced only: part of the inference that follows it
 *   memory TIME ANONYMOUS FILE SHARED PEAK    traced only, in bytes; the peak is since the last
 *   output SIZE ROW NAME TYPE SCALE ZERO_POINT    if asked for (see output_spool.h), and
 *   bytes HEX                    as often as its content needs; then perhaps `mask`, see mask.h
 *   tensor ...                   in place of those two, if asked for; see inner.h
 *   done PEAK                    the workload's peak resident bytes
 *   error MESSAGE                after which the probe exits
 *   started                      first of all, if its one argument is PROBE_IN_SHELL
 *   ended STATUS                 from a remote shell, so that a crash is told from a dropped link
 *
 * Whatever the runtime or command prints goes to the probe's standard error.
 */
#ifndef PERFGATE_RUNNER_PROBE_PROTOCOL_H
#define PERFGATE_RUNNER_PROBE_PROTOCOL_H

#include "base/buffer.h"
#include "base/span.h"

#define PROTOCOL_VERSION "3"
/* A remote shell has set the workload's variables, and cannot tell whether the probe could start.
 */
#define PROBE_IN_SHELL "--in-shell"
#define PROBE_GREETING "started\n"
/* A traced probe writes this and its time into the kernel's trace, as an atrace counter. */
#define CLOCK_MARK "C|0|perfgate_clock|"

enum { PROTOCOL_MOST_WORDS = 8 };

/* What one inference of a language model is. Any other model has only the first. */
enum phase { PHASE_TOKEN, PHASE_PROMPT, PHASE_COUNT };

static inline const char *phase_name(enum phase phase)
{
    return phase == PHASE_PROMPT ? "prompt" : "token";
}

struct message {
    const char *words[PROTOCOL_MOST_WORDS]; /* borrowed from the line; "" past the count */
    size_t count;
};

/* Append a space and the escaped word. */
void protocol_add_word(struct buffer *line, const char *word);

/* Split and unescape a line without its newline, in place. False if it is malformed. */
bool protocol_parse(char *line, struct message *message);

bool message_is(const struct message *message, const char *verb, size_t argument_count);

/* Read `count` non-negative integers that follow the verb. */
bool message_numbers(const struct message *message, size_t count, int64_t *numbers);

#endif
