/* ui/role.h: views tag cells with roles, and never choose a colour. */
#ifndef UI_ROLE_H
#define UI_ROLE_H

enum role {
#define ROLE(constant, name) ROLE_##constant,
#include "ui/roles.def"
#undef ROLE
	ROLE_COUNT
};

#endif
