/* ui/role.h: views tag cells with roles, and never choose a colour. */
#ifndef UI_ROLE_H
#define UI_ROLE_H

/* Ramps of many lengths repeat evenly in this many. */
enum { RAMP_STEPS = 24 };

enum role {
#define ROLE(constant, name) ROLE_##constant,
#include "ui/roles.def"
#undef ROLE
	ROLE_RAMP, /* the first of RAMP_STEPS: ROLE_BAR, on each colour of the theme's ramp */
	ROLE_COUNT = ROLE_RAMP + RAMP_STEPS,
};

#endif
