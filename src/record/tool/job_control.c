#include "src/record/tool/job_control.h"

static struct stop_signal {
	int number;
	bool is_default;
	vki_sigaction_toK_t cores_action;
} stop_signals[] = { { VKI_SIGTSTP }, { VKI_SIGTTIN }, { VKI_SIGTTOU } };

static struct stop_signal *find(int number)
{
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
		if (stop_signals[i].number == number)
			return &stop_signals[i];
	return NULL;
}

static void give_to_kernel(struct stop_signal *signal)
{
	vki_sigaction_toK_t action = { .ksa_handler = VKI_SIG_DFL };
	KERNEL(rt_sigaction, signal->number, &action, &signal->cores_action, sizeof(vki_sigset_t));
}

void job_control_init(void)
{
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++) {
		struct stop_signal *signal = &stop_signals[i];
		KERNEL(rt_sigaction, signal->number, NULL, &signal->cores_action,
		       sizeof(vki_sigset_t));
		signal->is_default = signal->cores_action.ksa_handler != VKI_SIG_IGN;
		if (signal->is_default)
			give_to_kernel(signal);
	}
}

/* The core asserts that it finds the action that it left. */
void job_control_before_sigaction(const UWord *args)
{
	const struct stop_signal *signal = find(args[0]);
	if (signal && signal->is_default)
		KERNEL(rt_sigaction, signal->number, &signal->cores_action, NULL,
		       sizeof(vki_sigset_t));
}

void job_control_after_sigaction(const UWord *args, bool succeeded)
{
	struct stop_signal *signal = find(args[0]);
	const vki_sigaction_toK_t *action = (const vki_sigaction_toK_t *)args[1];
	if (signal && succeeded && action)
		signal->is_default = action->ksa_handler == VKI_SIG_DFL;
	if (signal && signal->is_default)
		give_to_kernel(signal);
}

void job_control_on_signal(int number)
{
	const struct stop_signal *signal = find(number);
	if (!signal || !signal->is_default)
		return;
	uint64_t only = 1ull << (number - 1), old_mask;
	KERNEL(tkill, VG_(gettid)(), number);
	KERNEL(rt_sigprocmask, VKI_SIG_UNBLOCK, &only, &old_mask, sizeof(only));
	KERNEL(rt_sigprocmask, VKI_SIG_SETMASK, &old_mask, NULL, sizeof(only));
}
