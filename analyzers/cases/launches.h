/* Recordings as launches: those of one workload make one side, and each side finds its other. */
#ifndef PERFGATE_ANALYZERS_CASES_LAUNCHES_H
#define PERFGATE_ANALYZERS_CASES_LAUNCHES_H

#include "analyzers/recordings/recording.h"
#include "records/case.h"

/* With fewer on a side, a change of a sampled metric gets no verdict. */
enum { LAUNCHES_FOR_A_VERDICT = 5 };

/* The one that it asks for, or else the one that its log names; "" for neither. */
const char *launch_delegate(const struct recording *launch);

/* Whether it failed, or a part of it is lost. */
bool launch_is_spoilt(const struct recording *launch);

/*
 * Put one recording in the place of the sound launches of each workload. It states all their
 * metrics, and keeps the operators and events of one. Against several launches (`old`, which may be
 * NULL) any number are pooled, and otherwise only enough for a verdict, so that the rest stay cases
 * of their own. If any launch gives only a mean, all are taken by their means.
 */
void launches_pool(recording_list *new, recording_list *old);

/*
 * For each new recording, the index of the old one to judge it by, or SIZE_MAX. A spoilt launch of
 * its workload comes before the sound ones. The caller frees the array.
 */
size_t *launches_match(const recording_list *new, const recording_list *old);

/* Tell an undecided check to take more launches, if it has too few or they share a process. */
void launches_ask_for_more(struct case_result *judged);

/* Number a case whose id is among those counted so far, and count it. */
void launches_number_namesake(struct case_entry *entry, json_t *counts);

/* Whether two have the same model, delegate and threads. */
bool launches_share_settings(const struct recording *one, const struct recording *other);

#endif
