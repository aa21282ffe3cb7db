#include "src/record/kernel.h"

#include <errno.h>
#include <sys/socket.h>

union one_fd {
	struct cmsghdr header;
	struct {
		char header[CMSG_LEN(0)];
		int fd;
	} data;
};

static long transfer(long number, int socket, struct iovec part, union one_fd *control, int flags)
{
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = control ? CMSG_LEN(sizeof(int)) : 0,
	};
	long result;
	do
		result = kernel_call(number, socket, (long)&message, flags, 0);
	while (result == -EINTR);
	return result;
}

long send_with_fd(int socket, const void *bytes, size_t size, int fd, int flags)
{
	union one_fd control = { .data.fd = fd };
	control.header.cmsg_len = CMSG_LEN(sizeof(fd));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	return transfer(__NR_sendmsg, socket, (struct iovec){ (void *)bytes, size },
			fd < 0 ? NULL : &control, flags | MSG_NOSIGNAL);
}

long receive_with_fd(int socket, void *bytes, size_t size, int *fd, int flags)
{
	union one_fd control = { .data.fd = -1 };
	long result = transfer(__NR_recvmsg, socket, (struct iovec){ bytes, size }, &control,
			       flags | MSG_CMSG_CLOEXEC);
	*fd = control.data.fd;
	return result;
}
