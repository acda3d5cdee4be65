// An .xlsx file is a zip of XML parts. The workbook links to its worksheets, its texts and its styles.

#ifndef MILGRAD_WITH_XLSX

milgrad::app::TextTable milgrad::app::read_workbook(const std::filesystem::path&) {
  fail(
      "this milgrad was built without .xlsx: install libzip-dev and libpugixml-dev and build it again, or "
      "convert it to CSV");
}

#else

#include <fmt/chrono.h>
#include <utf8proc.h>
#include <zip.h>

#include <cmath>
#include <cstring>
#include <pugixml.hpp>
#include <regex>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t max_workbook_part = 256 << 20;
constexpr Index max_worksheet_columns = 16'384;

/// _x000D_ stands for a letter that XML cannot hold.
std::string unescaped(const std::string& text) {
  static const std::regex escape("_x([0-9A-Fa-f]{4})_");
  std::string result;
  auto rest = text.begin();
  for (std::smatch match; std::regex_search(rest, text.end(), match, escape); rest = match[0].second) {
    std::array<utf8proc_uint8_t, 5> letter{};
    utf8proc_encode_char(std::stoi(match[1], nullptr, 16), letter.data());
    result += match.prefix().str() + reinterpret_cast<const char*>(letter.data());
  }
  return result.append(rest, text.end());
}

/// Plain, or in runs of different styles.
std::string text_of(pugi::xml_node item) {
  std::string text = item.child("t").child_value();
  for (const pugi::xml_node run : item.children("r")) text += run.child("t").child_value();
  return text.find("_x") == std::string::npos ? text : unescaped(text);
}

pugi::xml_document read_part(zip_t* archive, const std::string& name) {
  zip_stat_t entry;
  require(zip_stat(archive, name.c_str(), ZIP_FL_NOCASE, &entry) == 0,
          "the .xlsx file has no {}; convert it to CSV", in_quotes(name));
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
  part.find_node([](pugi::xml_node node) {  // some programs write <x:row> for <row>
    if (const char* colon = std::strchr(node.name(), ':')) node.set_name(std::string(colon + 1).c_str());
    return false;
  });
  return part;
}

/// The parts that a part links to, by the link's id and by its kind, such as "styles".
std::map<std::string, std::string> links_of(zip_t* archive, const std::filesystem::path& part) {
  const std::string list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
  std::map<std::string, std::string> parts;
  if (zip_name_locate(archive, list.c_str(), ZIP_FL_NOCASE) < 0) return parts;
  const pugi::xml_document links = read_part(archive, list);
  for (const pugi::xml_node link : links.document_element().children("Relationship")) {
    const std::string kind = std::filesystem::path(link.attribute("Type").value()).filename();
    parts["kind " + kind] = parts[link.attribute("Id").value()] =
        (part.parent_path() / link.attribute("Target").value()).lexically_normal().relative_path();
  }
  return parts;
}

/// What the cells of all worksheets refer to.
struct Workbook {
  std::vector<std::string> texts;
  std::vector<bool> style_is_date;
  /// Dates count the days from 1900 or from 1904. This is the number of 1 January 1970.
  double unix_epoch;
};

/// Dates and times have one of the standard's formats, or their letters outside "..." and [...].
std::vector<bool> date_styles(pugi::xml_node styles) {
  const std::regex literals(R"("[^"]*"|\[[^\]]*\]|[\\_*].)");
  std::map<int, bool> is_date;
  for (int id = 14; id <= 58; ++id)
    is_date[id] = id <= 22 || (id >= 27 && id <= 36) || (id >= 45 && id != 48 && id != 49);
  for (const pugi::xml_node format : styles.child("numFmts").children("numFmt")) {
    const std::string code = std::string(format.attribute("formatCode").value()).substr(0, 255);
    is_date[format.attribute("numFmtId").as_int()] =
        has_part(std::regex_replace(code, literals, ""), "d m y h s");
  }
  std::vector<bool> result;
  for (const pugi::xml_node style : styles.child("cellXfs").children("xf"))
    result.push_back(is_date[style.attribute("numFmtId").as_int()]);
  return result;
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

/// As the spreadsheet would save it in a CSV file, but with all the digits of a long id.
std::string value_of_cell(pugi::xml_node cell, const Workbook& book) {
  const std::string_view type = cell.attribute("t").as_string("n");
  const pugi::xml_text value = cell.child("v").text();
  if (type == "inlineStr") return text_of(cell.child("is"));
  if (value.empty()) return "";
  if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
  require(type != "s" || value.as_ullong() < book.texts.size(),
          "the .xlsx file is damaged: a cell's text is not there");
  if (type == "s") return book.texts[value.as_ullong()];
  const std::optional<double> number = type == "n" ? parse_plain(value.get()) : std::nullopt;
  if (!number) return unescaped(value.get());
  const std::size_t style = cell.attribute("s").as_uint();
  if (style < book.style_is_date.size() && book.style_is_date[style] && std::abs(*number) < 3e6) {
    const std::tm date = fmt::gmtime(std::time_t(std::llround((*number - book.unix_epoch) * 86'400)));
    return *number == std::floor(*number) ? fmt::format("{:%F}", date) : fmt::format("{:%F %T}", date);
  }
  if (std::string_view(value.get()).find_first_not_of("0123456789") == std::string_view::npos)
    return value.get();
  return std::abs(*number) >= 1e15 ? fmt::format("{:.0f}", *number) : fmt::format("{:.15g}", *number);
}

TextTable read_worksheet(pugi::xml_node worksheet, const Workbook& book) {
  std::vector<std::string> merged, uncomputed;
  TextTable table;
  Index line = 0;
  for (const pugi::xml_node row : worksheet.child("sheetData").children("row")) {
    line = row.attribute("r").as_uint(unsigned(line + 1));
    Index column = 0, added = 0;
    for (const pugi::xml_node cell : row.children("c")) {
      column = std::max(column, column_in_reference(cell.attribute("r").value())) + 1;
      const std::string value = value_of_cell(cell, book);
      if (value.empty() && cell.child("f") && cell.attribute("t").value() != std::string_view("str"))
        uncomputed.emplace_back(cell.attribute("r").value());
      while (!value.empty() && added < column) table.add_cell(++added < column ? "" : value);
    }
    table.end_row(line);
  }
  for (const pugi::xml_node range : worksheet.child("mergeCells").children("mergeCell"))
    merged.emplace_back(range.attribute("ref").value());
  if (!merged.empty())
    table.gaps.push_back(
        "merged cells have their value only in the first; unmerge and fill any that are needed: " +
        in_quotes(merged));
  if (!uncomputed.empty())
    table.gaps.push_back(
        "formulas without values are empty; open the workbook in a spreadsheet and save it: " +
        in_quotes(uncomputed));
  return table;
}

}  // namespace

TextTable read_workbook(const std::filesystem::path& path) {
  io::open_file(path);  // for its messages
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                         zip_discard);
  require(archive != nullptr,
          "not an .xlsx workbook, or one that is damaged or has a password; convert it to CSV");

  const std::string name =
      links_of(archive.get(), "").emplace("kind officeDocument", "xl/workbook.xml").first->second;
  const pugi::xml_document workbook = read_part(archive.get(), name);
  std::map<std::string, std::string> parts = links_of(archive.get(), name);
  const auto linked = [&](const std::string& key) {
    return parts.contains(key) ? read_part(archive.get(), parts[key]) : pugi::xml_document();
  };
  const bool from_1904 = workbook.document_element().child("workbookPr").attribute("date1904").as_bool();
  Workbook book{{}, date_styles(linked("kind styles").document_element()), from_1904 ? 24'107.0 : 25'569.0};
  const pugi::xml_document texts = linked("kind sharedStrings");
  for (const pugi::xml_node item : texts.document_element().children("si"))
    book.texts.push_back(text_of(item));

  const auto sheets = workbook.document_element().child("sheets").children("sheet");
  for (const pugi::xml_node sheet : sheets) {
    if (is_one_of(sheet.attribute("state").value(), "hidden veryHidden")) continue;
    const pugi::xml_attribute id = sheet.find_attribute(
        [](pugi::xml_attribute a) { return std::string_view(a.name()).ends_with(":id"); });
    TextTable table = read_worksheet(read_part(archive.get(), parts[id.value()]).document_element(), book);
    if (table.rows() == 0) continue;
    if (const auto count = std::distance(sheets.begin(), sheets.end()); count > 1)
      table.note = fmt::format("of the {} worksheets in {}, only {} is read", count, path.string(),
                               in_quotes(sheet.attribute("name").value()));
    return table;
  }
  fail("the workbook is empty");
}

}  // namespace milgrad::app

#endif
