#include <milgrad/apps/cli/flags.hpp>

namespace milgrad::app {

void data_flags(Command& c, Flags& f) {
  c.argument("DATA", f.data,
             "A table with a row for each instance, or a folder with a file or a folder for each bag");
  c.group = "Data";
  c.text("--labels", f.read.labels, "FILE", "A sheet with slide_id, label and, optionally, case_id");
  c.text("--bag-column", f.read.bag_column, "COLUMN", "A name, or a position from 1");
  c.text("--label-column", f.read.label_column, "COLUMN", "A name, or a position from 1");
  c.text("--group-column", f.read.group_column, "COLUMN", "The patient, whose bags stay together");
  c.option(Option::list, "--ignore-column", "COLUMN", "Not a feature; repeat the flag, or use commas",
           [&f](const std::string& name) { f.read.ignore_columns.push_back(name); });
  c.toggle("--no-header", f.read.no_header, "The first row is data");
  c.text("--positive", f.read.positive, "CLASS", "The positive one of two classes");
  c.number<Index>("--chunk-size", f.chunk, 0, 1'000'000'000,
                  "The most instances in memory at once (0: by their size)");
}

}  // namespace milgrad::app
