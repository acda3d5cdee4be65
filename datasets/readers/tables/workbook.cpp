// An .xlsx file is a zip of XML parts: the workbook lists the worksheets, and all text is in one list.
#include <milgrad/datasets/readers/tables/text_table.hpp>

#ifndef MILGRAD_WITH_XLSX

milgrad::detail::TextTable milgrad::detail::read_workbook(const std::filesystem::path&) {
  fail(
      "this milgrad was built without .xlsx: install libzip-dev and libpugixml-dev and build it again, or "
      "convert it to CSV");
}

#else

#include <zip.h>

#include <map>
#include <memory>
#include <pugixml.hpp>

#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

constexpr std::size_t max_workbook_part = 256 << 20;
constexpr Index max_worksheet_columns = 16'384;

/// Some programs write <x:row> for <row>.
std::vector<pugi::xml_node> elements(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent) {
    const std::string_view own = child.name();
    if (own.substr(own.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node element(pugi::xml_node parent, std::string_view name) {
  const std::vector<pugi::xml_node> found = elements(parent, name);
  return found.empty() ? pugi::xml_node() : found[0];
}

/// Plain, or in runs of different styles.
std::string text_of(pugi::xml_node item) {
  std::string text = element(item, "t").child_value();
  for (const pugi::xml_node run : elements(item, "r")) text += element(run, "t").child_value();
  return text;
}

pugi::xml_document read_part(zip_t* archive, const std::string& name) {
  zip_stat_t entry;
  require(zip_stat(archive, name.c_str(), 0, &entry) == 0, "the .xlsx file has no {}; convert it to CSV",
          in_quotes(name));
  require(entry.size <= max_workbook_part, "{} unpacks past the limit of 256 MiB; convert it to CSV",
          in_quotes(name));
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry.index, 0),
                                                               zip_fclose);
  std::string bytes(entry.size, '\0');
  char past_end = 0;  // the checksum is tested on reading past the end
  pugi::xml_document part;
  require(
      file && zip_fread(file.get(), bytes.data(), entry.size) == Index(entry.size) &&
          zip_fread(file.get(), &past_end, 1) == 0 &&
          part.load_buffer(bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_ws_pcdata_single),
      "the .xlsx file is damaged, in {}", in_quotes(name));
  return part;
}

/// 27 for "AB7"
Index column_in_reference(std::string_view reference) {
  Index column = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (letter >= 'A' && letter <= 'Z') column = 26 * column + (letter - 'A' + 1);
  }
  require(column <= max_worksheet_columns, "there is no such cell as {}", in_quotes(reference));
  return column - 1;
}

std::string value_of_cell(pugi::xml_node cell, const std::vector<std::string>& texts) {
  const std::string_view type = cell.attribute("t").value();
  const pugi::xml_text value = element(cell, "v").text();
  if (type == "inlineStr") return text_of(element(cell, "is"));
  if (value.empty()) return "";
  if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
  if (type.empty() || type == "n")
    return fmt::format("{:.15g}", value.as_double());  // as a spreadsheet shows it
  if (type != "s") return value.get();
  require(value.as_ullong() < texts.size(), "the .xlsx file is damaged: a cell's text is not there");
  return texts[value.as_ullong()];
}

TextTable read_worksheet(pugi::xml_node worksheet, const std::vector<std::string>& texts) {
  TextTable table;
  Index line = 0;
  for (const pugi::xml_node row : elements(element(worksheet, "sheetData"), "row")) {
    line = row.attribute("r").as_uint(unsigned(line + 1));
    Index column = 0, added = 0;
    for (const pugi::xml_node cell : elements(row, "c")) {
      column = std::max(column, column_in_reference(cell.attribute("r").value())) + 1;
      const std::string value = value_of_cell(cell, texts);
      while (!value.empty() && added < column) table.add_cell(++added < column ? "" : value);
    }
    table.end_row(line);
  }
  return table;
}

}  // namespace

TextTable read_workbook(const std::filesystem::path& path) {
  open_file(path);  // for its messages
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                         zip_discard);
  require(archive != nullptr,
          "not an .xlsx workbook, or one that is damaged or has a password; convert it to CSV");

  std::map<std::string, std::string> parts;  // by their ids
  std::vector<std::string> texts;
  const pugi::xml_document links = read_part(archive.get(), "xl/_rels/workbook.xml.rels");
  for (const pugi::xml_node link : elements(links.document_element(), "Relationship")) {
    const std::string target = link.attribute("Target").value();
    const std::string name = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    parts[link.attribute("Id").value()] = name;
    if (!std::string_view(link.attribute("Type").value()).ends_with("/sharedStrings") || !texts.empty())
      continue;
    const pugi::xml_document list = read_part(archive.get(), name);
    for (const pugi::xml_node item : elements(list.document_element(), "si")) texts.push_back(text_of(item));
  }

  const pugi::xml_document workbook = read_part(archive.get(), "xl/workbook.xml");
  const std::vector<pugi::xml_node> sheets =
      elements(element(workbook.document_element(), "sheets"), "sheet");
  for (const pugi::xml_node sheet : sheets) {
    if (is_one_of(sheet.attribute("state").value(), "hidden veryHidden")) continue;
    const pugi::xml_attribute id = sheet.find_attribute(
        [](pugi::xml_attribute a) { return std::string_view(a.name()).ends_with(":id"); });
    TextTable table = read_worksheet(read_part(archive.get(), parts[id.value()]).document_element(), texts);
    if (table.rows() == 0) continue;
    if (sheets.size() > 1) {
      table.note = fmt::format("of the {} worksheets in {}, only {} is read", sheets.size(), path.string(),
                               in_quotes(sheet.attribute("name").value()));
    }
    return table;
  }
  fail("the workbook is empty");
}

}  // namespace milgrad::detail

#endif
