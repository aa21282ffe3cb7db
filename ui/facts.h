/* ui/facts.h: the sections of the side panes. */
#ifndef UI_FACTS_H
#define UI_FACTS_H

#include "ui/listing.h"
#include "ui/pane.h"

MUST_CHECK struct error *facts_of_instruction(struct side *side, struct index *index,
					      const struct step *step);
void facts_of_note(struct side *side, const struct index *index, const struct note *note);

/* Every event of a row that folds several, with the selected one pointed out. */
void facts_of_pause(struct side *side, const struct ui *ui, const struct listing_row *row);

/* Each mark, and how far it is from the selection; nothing if none is set. */
void facts_of_marks(struct side *side, const struct ui *ui);

#endif
