/* storage/steps.h: a thread as one list, with its errors and events between its instructions. */
#ifndef STORAGE_STEPS_H
#define STORAGE_STEPS_H

#include "storage/instructions.h"
#include "storage/notes.h"

/* A plain value that is also its own cursor: copy it freely. */
struct step {
	struct place at;
	union {
		struct executed executed; /* if step_is_insn */
		struct note note;
	};
};

static inline bool step_is_insn(const struct step *step)
{
	return step->at.seq == SEQ_INSN;
}

static inline uint64_t step_tsc(const struct step *step)
{
	return step_is_insn(step) ? step->executed.tsc : step->note.tsc;
}

/* The step at `at`, or else the first after it, or else the thread's last. *found is false only
 * if the thread has none. */
MUST_CHECK struct error *step_seek(struct index *index, struct place at, struct step *out,
				   bool *found);

/* Move to a neighbour. At either end *moved is false and `step` is left alone. */
MUST_CHECK struct error *step_move(struct index *index, struct step *step, enum direction direction,
				   bool *moved);

/* How many of the steps beyond an instruction are sure to be instructions that are alike; see
 * struct executed. To pass over them, change `at.idx` and then move. */
unsigned steps_alike(const struct index *index, const struct step *step, enum direction direction);

#endif
