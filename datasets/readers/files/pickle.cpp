// A pickle is a program for a stack machine, with a byte for each operation: Python's pickletools lists them.
#include <milgrad/datasets/readers/files/pickle.hpp>

#include <cstring>

#include <milgrad/datasets/readers/cohort/words.hpp>

namespace milgrad::app {
namespace {

constexpr std::string_view wanted_content = "it must hold one tensor, or a dict of tensors, from torch.save";

const std::map<std::string_view, io::StoredType> storage_types = {
    {"HalfStorage", {io::StoredType::floating, 2}},
    {"BFloat16Storage", {io::StoredType::bfloat, 2}},
    {"FloatStorage", {io::StoredType::floating, 4}},
    {"DoubleStorage", {io::StoredType::floating, 8}},
    {"CharStorage", {io::StoredType::signed_integer, 1}},
    {"ShortStorage", {io::StoredType::signed_integer, 2}},
    {"IntStorage", {io::StoredType::signed_integer, 4}},
    {"LongStorage", {io::StoredType::signed_integer, 8}},
    {"ByteStorage", {io::StoredType::unsigned_integer, 1}},
    {"BoolStorage", {io::StoredType::unsigned_integer, 1}}};

/// Its items are places in one list of all the values, so no nesting is too deep, and a cycle does no harm.
struct Pickled {
  enum Kind { other, integer, string, global, sequence, dict, tensor };
  Kind kind;
  Index number = 0;
  std::string_view text = {};
  /// A dict has keys and values in turn. A tensor has the tuple that it is rebuilt from.
  std::vector<std::size_t> items = {};
};

void require_sound(bool holds) {
  require(holds, "its pickle is damaged, or of another kind: {}", wanted_content);
}

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_(bytes) {}

  std::map<std::string, PackedArray> tensors() {
    while (!rest_.starts_with('.')) step(take(1)[0]);
    const Pickled& whole = values_[pop()];
    if (whole.kind == Pickled::tensor) return {{"features", array_of(whole)}};
    require(whole.kind == Pickled::dict && whole.items.size() % 2 == 0, "{}", wanted_content);
    std::map<std::string, PackedArray> arrays;
    for (std::size_t i = 0; i < whole.items.size(); i += 2) {
      const Pickled& value = values_[whole.items[i + 1]];
      if (value.kind == Pickled::tensor)
        arrays.insert_or_assign(std::string(item(whole, i, Pickled::string).text), array_of(value));
    }
    return arrays;
  }

 private:
  void step(char code) {
    switch (code) {
      case '\x80':
        take(1);
        return;  // the protocol
      case '\x95':
        take(8);
        return;  // a frame's size
      case '(':
        return marks_.push_back(stack_.size());
      case 'N':
      case '\x88':
      case '\x89':
        return push({Pickled::other});  // None, True and False
      case 'G':
        return push({.kind = Pickled::other, .text = take(8)});  // a float
      case 'K':
        return push({Pickled::integer, take_number(1)});
      case 'M':
        return push({Pickled::integer, take_number(2)});
      case 'J':
        return push({Pickled::integer, std::int32_t(take_number(4))});
      case '\x8a':
        return push({Pickled::integer, take_long()});
      case 'X':
        return push({.kind = Pickled::string, .text = take(take_number(4))});
      case '\x8c':
        return push({.kind = Pickled::string, .text = take(take_number(1))});
      case '}':
        return push({Pickled::dict});
      case ')':
      case ']':
        return push({Pickled::sequence});
      case '\x85':
      case '\x86':
      case '\x87':
        return push({.kind = Pickled::sequence, .items = pop(code - '\x84')});
      case 't':
        return push({.kind = Pickled::sequence, .items = pop_to_mark()});
      case 'a':
        return append(pop(1));
      case 's':
        return append(pop(2));
      case 'e':
      case 'u':
        return append(pop_to_mark());
      case 'q':
        return remember(take_number(1));
      case 'r':
        return remember(take_number(4));
      case '\x94':
        return remember(std::ssize(memo_));
      case 'h':
        return recall(take_number(1));
      case 'j':
        return recall(take_number(4));
      case 'Q':
        return;  // a storage stays the tuple that describes it
      case 'R':
        return call();
      case 'c': {
        const std::string_view package = take_line();
        return push_global(package, take_line());
      }
      case '\x93': {
        const std::vector<std::size_t> names = pop(2);
        return push_global(values_[names[0]].text, values_[names[1]].text);
      }
      default:
        require_sound(false);
    }
  }

  void push_global(std::string_view package, std::string_view name) {
    require((package == "torch" && storage_types.contains(name)) ||
                (package == "torch._utils" && is_one_of(name, "_rebuild_tensor_v2 _rebuild_parameter")) ||
                (package == "collections" && name == "OrderedDict"),
            "its pickle calls {}, and milgrad runs no code: {}",
            in_quotes(fmt::format("{}.{}", package, name)), wanted_content);
    push({.kind = Pickled::global, .text = name});
  }

  void call() {
    const Pickled parts{.kind = Pickled::sequence, .items = pop(2)};
    const std::string_view function = item(parts, 0, Pickled::global).text;
    const Pickled& arguments = item(parts, 1, Pickled::sequence);
    if (function == "_rebuild_tensor_v2") return push({.kind = Pickled::tensor, .items = {parts.items[1]}});
    if (function == "_rebuild_parameter") return push(item(arguments, 0, Pickled::tensor));
    require_sound(function == "OrderedDict" && arguments.items.empty());
    push({Pickled::dict});
  }

  /// A tensor is (storage, offset, shape, strides, requires_grad, hooks), and a storage is
  /// ("storage", type, name, device, size).
  PackedArray array_of(const Pickled& tensor) const {
    const Pickled &arguments = item(tensor, 0, Pickled::sequence),
                  &storage = item(arguments, 0, Pickled::sequence);
    const auto type = storage_types.find(item(storage, 1, Pickled::global).text);
    const std::string_view name = item(storage, 2, Pickled::string).text;
    require_sound(arguments.items.size() == 6 && type != storage_types.end() && name.size() <= 64);
    const Index first = size_in(arguments, 1), stored = size_in(storage, 4);
    const PackedArray array{std::string(name), type->second, first * type->second.bytes,
                            sizes_in(item(arguments, 2, Pickled::sequence)),
                            sizes_in(item(arguments, 3, Pickled::sequence))};
    require_sound(array.shape.rank() == array.strides.rank());
    if (array.span() == 0) return array;
    require(first + array.span() <= stored && array.shape.count() <= stored,
            "a tensor of {} points past its storage, or repeats it", array.shape);
    return array;
  }

  const Pickled& item(const Pickled& list, std::size_t i, Pickled::Kind kind) const {
    require_sound(i < list.items.size() && values_[list.items[i]].kind == kind);
    return values_[list.items[i]];
  }

  Index size_in(const Pickled& list, std::size_t i) const {
    const Index size = item(list, i, Pickled::integer).number;
    require(size >= 0 && size <= Index{1} << 48, "a tensor points past its storage, by a size of {}", size);
    return size;
  }

  Shape sizes_in(const Pickled& list) const {
    Shape sizes;
    for (std::size_t i = 0; i < list.items.size(); ++i) sizes.push_back(size_in(list, i));
    return sizes;
  }

  std::string_view take(std::size_t count) {
    require_sound(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view take_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  Index take_number(std::size_t bytes) {
    Index number = 0;
    std::memcpy(&number, take(bytes).data(), bytes);
    return number;
  }

  /// One that is negative, or too long, is no size, and becomes -1.
  Index take_long() {
    const std::string_view bytes = take(take_number(1));
    if (bytes.size() > 8 || (!bytes.empty() && (bytes.back() & 0x80) != 0)) return -1;
    return Unpickler(bytes).take_number(bytes.size());
  }

  void push(Pickled value) {
    stack_.push_back(values_.size());
    values_.push_back(std::move(value));
  }

  std::vector<std::size_t> pop(Index count) {
    require_sound(count >= 0 && count <= std::ssize(stack_));
    std::vector<std::size_t> items(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::size_t pop() { return pop(1)[0]; }

  std::vector<std::size_t> pop_to_mark() {
    require_sound(!marks_.empty());
    const auto mark = Index(marks_.back());
    marks_.pop_back();
    return pop(std::ssize(stack_) - mark);
  }

  void append(const std::vector<std::size_t>& items) {
    require_sound(!stack_.empty());
    Pickled& list = values_[stack_.back()];
    require_sound(list.kind == Pickled::sequence || list.kind == Pickled::dict);
    list.items.insert(list.items.end(), items.begin(), items.end());
  }

  void remember(Index key) {
    require_sound(!stack_.empty());
    memo_[key] = stack_.back();
  }

  void recall(Index key) {
    require_sound(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  std::string_view rest_;
  std::vector<Pickled> values_;
  std::vector<std::size_t> stack_, marks_;
  std::map<Index, std::size_t> memo_;
};

}  // namespace

Index PackedArray::span() const {
  double last = 0;  // an integer might overflow
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0) return 0;
    last += double(shape[axis] - 1) * double(strides[axis]);
  }
  return Index(std::min(last, 0x1p53)) + 1;
}

std::map<std::string, PackedArray> tensors_in_pickle(std::string_view bytes) {
  return Unpickler(bytes).tensors();
}

}  // namespace milgrad::app
