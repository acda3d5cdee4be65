#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {
namespace {

void column_flags(Parser& p, ReadOptions& read) {
  p.flag("--labels", "FILE",
         "A sheet with slide_id, label and, optionally, case_id; repeat the flag to join sheets",
         [&read](const std::string& path) {
           (read.labels.empty() ? read.labels : read.more_labels.emplace_back()) = path;
         });
  p.flag("--label-column", "COLUMN", "A name, or a position from 1", assign_to(read.label_column));
  p.flag("--group-column", "COLUMN", "The patient or site, whose bags stay together",
         assign_to(read.group_column));
  p.flag("--group-pattern", "REGEX", "The patient is this part of the bag's id",
         assign_to(read.group_pattern));
  p.flag("--ignore-column", "COLUMN", "Not a feature; repeat the flag, or use commas",
         for_each_item(append_to(read.ignore_columns)));
  p.toggle("--no-header", read.no_header, "The first row is data");
  p.flag("--where", "COLUMN=A,B", "Keep the rows with one of these values", append_to(read.where));
  p.choice("--level", {"bag", "patient"}, "With patient, a patient's bags are one bag",
           assign_to(read.level));
  p.flag("--hdf5-key", "NAME", "The array of features, if the files have several", assign_to(read.hdf5_key));
  p.number("--mpp", read.mpp, 0.001, 1000, "Micrometres a pixel, for coordinates in micrometres");
}

void label_flags(Parser& p, ReadOptions& read) {
  p.choice("--task", registered_tasks(), "What the labels mean", assign_to(read.task));
  p.flag("--time-column", "COLUMN", "For survival: the time to the event, or of follow-up",
         assign_to(read.time_column));
  p.flag("--event-column", "COLUMN", "For survival: 1 for an event, 0 if censored",
         assign_to(read.event_column));
  p.flag("--censored-column", "COLUMN", "In place of --event-column, if 1 means censored",
         assign_to(read.censored_column));
  p.flag("--classes", "NEW=A,B", "These labels are one class; may be repeated",
         append_to(read.merged_classes));
  p.flag("--positive", "CLASS", "The positive one of two classes", assign_to(read.positive));
  p.flag("--keep-label", "LABEL", "A class, though it looks like none, such as 'unknown'",
         append_to(read.keep_labels));
  p.flag("--instance-label", "COLUMN", "The labels of 0 and 1 in --instances, which score the attention",
         assign_to(read.instance_label));
}

}  // namespace

void file_flags(Parser& p, Flags& f) {
  ReadOptions& read = f.read;
  p.flag("DATA", "", "A table with a row for each instance, or a folder with a file or a folder for each bag",
         assign_to(f.data));
  p.group = "Data";
  p.number("--tile", read.imaging.tile, 4, 4096, "Each image file is a bag of N x N tiles");
  p.flag("--bag-pattern", "REGEX", "An image's bag is this part of its file's name",
         assign_to(read.bag_pattern));
  p.flag("--instances", "SHEET", "A row for each image: its file, and its bag or patient",
         assign_to(read.instances));
  p.flag("--bag-column", "COLUMN", "A name, or a position from 1", assign_to(read.bag_column));
  p.number("--resize", read.imaging.resize, 4, 4096, "Images become N x N (large volumes: 128)");
  p.toggle("--stretch", read.imaging.stretch, "Resizing fills the square, and does not keep the proportions");
  p.flag("--window", "CENTRE,WIDTH", "A CT window, in Hounsfield units", [&read](const std::string& text) {
    const std::size_t comma = text.find(',');
    require(comma != std::string::npos, "--window takes CENTRE,WIDTH, such as 40,400");
    read.imaging.window_centre = parse_in_range("--window's centre", text.substr(0, comma), -1e9, 1e9);
    read.imaging.window_width = parse_in_range("--window's width", text.substr(comma + 1), 1e-6, 1e9);
  });
  p.toggle("--skip-missing", read.skip_missing,
           "Use the bags that have a file and a label, and list the rest");
  p.choice("--allow", allowable_findings(), "Run despite the finding of this name; may be repeated",
           [&read](const std::string& name) { read.allow.insert(name); });
}

void data_flags(Parser& p, Flags& f) {
  file_flags(p, f);
  column_flags(p, f.read);
  label_flags(p, f.read);
  p.flag("--chunk-size", "N", "The most instances in memory at once (0: by their size)",
         [&f](const std::string& text) {
           f.plan.recipe.training.chunk = parse_in_range<Index>("--chunk-size", text, 0, 1'000'000'000);
           f.settings["chunk_size"] = text;
         });
}

}  // namespace milgrad::app
