// Names that need demangling, and calls with landing pads.
#define APART __attribute__((noinline))

volatile int sink;

namespace shop
{
struct Guard {
	APART ~Guard()
	{
		sink = 1;
	}
};

template <typename T> struct Box {
	T value;

	APART bool operator<(const Box &other) const
	{
		return value < other.value + sink;
	}

	template <typename U> APART void put(U item)
	{
		if (sink == 12345)
			throw item;
		value = item;
	}

	__attribute__((always_inline)) void touch()
	{
		sink = value * 3;
	}
};

APART int stock(int count)
{
	Guard guard;
	Box<long> box;
	box.put(count);
	box.touch();
	try {
		box.put('c');
	} catch (char) {
		box.put(2.0);
	}
	return box < box;
}
} // namespace shop

int main(int argc, char **)
{
	auto visit = [](int count) APART { return shop::stock(count) + sink; };
	sink = visit(argc);
	return 0;
}
