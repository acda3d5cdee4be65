#include <milgrad/apps/cli/flags.hpp>

namespace milgrad::app {
namespace {

void column_flags(Command& c, ReadOptions& read) {
  c.option(Option::repeated, "--labels", "FILE",
           "A sheet with slide_id, label and, optionally, case_id; repeat the flag to join sheets",
           [&read](const std::string& path) {
             (read.labels.empty() ? read.labels : read.more_labels.emplace_back()) = path;
           });
  c.text("--bag-column", read.bag_column, "COLUMN", "A name, or a position from 1");
  c.text("--label-column", read.label_column, "COLUMN", "A name, or a position from 1");
  c.text("--group-column", read.group_column, "COLUMN", "The patient or site, whose bags stay together");
  c.text("--group-pattern", read.group_pattern, "REGEX", "The patient is this part of the bag's id");
  c.option(Option::list, "--ignore-column", "COLUMN", "Not a feature; repeat the flag, or use commas",
           append_to(read.ignore_columns));
  c.toggle("--no-header", read.no_header, "The first row is data");
  c.option(Option::repeated, "--where", "COLUMN=A,B", "Keep the rows with one of these values",
           append_to(read.where));
  c.toggle("--skip-missing", read.skip_missing,
           "Use the bags that have a file and a label, and list the rest");
  read.level.clear();  // a model's level holds, unless one is given
  c.choice("--level", read.level, {"bag", "patient"}, "patient: a patient's bags are one bag");
}

void label_flags(Command& c, ReadOptions& read) {
  c.text("--time-column", read.time_column, "COLUMN", "For survival: the time to the event, or of follow-up");
  c.text("--event-column", read.event_column, "COLUMN", "For survival: 1 for an event, 0 if censored");
  c.text("--censored-column", read.censored_column, "COLUMN",
         "In place of --event-column, if 1 means censored");
  c.option(Option::repeated, "--classes", "NEW=A,B", "These labels are one class; may be repeated",
           append_to(read.merged_classes));
  c.text("--positive", read.positive, "CLASS", "The positive one of two classes");
  c.option(Option::repeated, "--keep-label", "LABEL", "A class, though it looks like none, such as 'unknown'",
           append_to(read.keep_labels));
}

void file_flags(Command& c, ReadOptions& read) {
  c.number<Index>("--tile", read.imaging.tile, 4, 4096, "Each image file is a bag of N x N tiles");
  c.text("--bag-pattern", read.bag_pattern, "REGEX", "An image's bag is this part of its file's name");
  c.text("--instances", read.instances, "SHEET", "A row for each image: its file, and its bag or patient");
  c.text("--instance-label", read.instance_label, "COLUMN",
         "That sheet's labels of 0 and 1, which score the attention");
  c.toggle("--stretch", read.imaging.stretch, "Resizing fills the square, and does not keep the proportions");
  c.number<Index>("--resize", read.imaging.resize, 4, 4096, "Images become N x N (large volumes: 128)");
  c.option(
      Option::value, "--window", "CENTRE,WIDTH", "A CT window, in Hounsfield units",
      [&read](const std::string& text) {
        const std::size_t comma = text.find(',');
        require(comma != std::string::npos, "--window takes CENTRE,WIDTH, such as 40,400");
        read.imaging.window_centre = parse_in_range("--window's centre", text.substr(0, comma), -1e9, 1e9);
        read.imaging.window_width = parse_in_range("--window's width", text.substr(comma + 1), 1e-6, 1e9);
      });
  c.text("--hdf5-key", read.hdf5_key, "NAME", "The array of features, if the files have several");
  c.number<double>("--mpp", read.mpp, 0.001, 1000, "Micrometres a pixel, for coordinates in micrometres");
}

}  // namespace

void data_flags(Command& c, Flags& f) {
  c.argument("DATA", f.data,
             "A table with a row for each instance, or a folder with a file or a folder for each bag");
  c.group = "Data";
  column_flags(c, f.read);
  const auto set_task = [&f](const std::string& name) {
    std::tie(f.read.task, f.has_task) = std::pair(name, true);
  };
  c.option(Option::value, "--task", "", "What the labels mean", set_task, registered_tasks());
  c.option(
      Option::repeated, "--allow", "NAME", "Override the finding of this name",
      [&f](const std::string& name) { f.read.allow.insert(name); }, allowable_findings());
  label_flags(c, f.read);
  file_flags(c, f.read);
  c.number<Index>("--chunk-size", f.chunk, 0, 1'000'000'000,
                  "The most instances in memory at once (0: by their size)");
}

}  // namespace milgrad::app
