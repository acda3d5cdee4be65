// libFuzzer's entry for the parsers. Any bytes must give a result or an Error, and nothing else.
#include <sstream>

#include <milgrad/datasets/readers/files/pickle.hpp>
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/sources/idx.hpp>
#include <milgrad/datasets/readers/tables/columns.hpp>
#include <milgrad/tensor/io/npy.hpp>
#include <milgrad/tensor/io/safetensors.hpp>

namespace {

using namespace milgrad;
using namespace milgrad::app;

ByteSource bytes_in_memory(const std::string& bytes) {
  return bytes_of(std::make_shared<std::istringstream>(bytes));
}

/// The input's length picks one of the ways in which a table is read.
void parse_table(const std::string& bytes) {
  const TextTable table(bytes_in_memory(bytes));
  if (bytes.size() % 4 == 0) {
    Columns columns = find_header(table, false, [](Index) { return false; });
    find_features(table, {}, {}, columns);
    return;
  }
  const ReadOptions options = bytes.size() % 4 == 1
                                  ? ReadOptions{.bag_column = "1", .label_column = "2", .no_header = true}
                                  : ReadOptions();
  Reading reading;
  read_table(table, "table", options, reading);
  select_bags(options, reading);
  assign_groups(options, reading);
  assign_classes(options, reading);
  look_for_leaks(options, reading);
  check_contents(options, reading);
}

void parse(std::string_view parser, const std::string& bytes) {
  std::istringstream in(bytes);
  if (parser == "idx") read_idx(bytes_in_memory(bytes), bytes.size() % 2 == 0 ? 3 : 1);
  if (parser == "pickle") tensors_in_pickle(bytes);
  if (parser == "safetensors") detail::read_safetensors(in);
  if (parser == "table") parse_table(bytes);
  if (parser == "npy") {
    const io::NpyHeader header = io::read_npy_header(in);
    const Index rows = bag_shape(header.shape)[0];
    if (rows > 0) io::read_npy_rows(in, header, rows / 2, rows);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    parse(MILGRAD_FUZZED_PARSER, {data, data + size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
