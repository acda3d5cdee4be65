// The kinds of file, and how to convert those that milgrad does not read.
#include <fstream>

#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {

bool is_array_file(const std::filesystem::path& path) {
  return is_one_of(extension_of(path), ".npy .npz .pt .pth .h5 .hdf5 .nii");
}

bool is_text_file(const std::filesystem::path& path) { return is_one_of(extension_of(path), ".csv .tsv"); }

bool is_dicom(const std::filesystem::path& path) {
  if (is_one_of(extension_of(path), ".dcm .dicom .ima")) return true;
  std::string start(132, '\0');
  if (std::filesystem::is_regular_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), 132);
  return start.ends_with("DICM") && start.find('\0') != std::string::npos;
}

std::string foreign_format_advice(const std::filesystem::path& path) {
  const std::string extension = extension_of(path), table = "a CSV table with a row for each instance";
  const std::string folder = shell_word(path.has_parent_path() ? path.parent_path().string() : ".");
  const auto advice = [&](std::string_view what, std::string_view remedy) {
    return fmt::format("{} ({}), which milgrad does not read; convert it to {}", what, extension, remedy);
  };
  if (is_array_file(path))
    return fmt::format("a file of arrays ({}), where a table is needed: save it as CSV", extension);
  if (is_one_of(extension, ".gif .jp2 .j2k .jxl .heic .avif .ppm .pgm .pnm .tga"))
    return advice("an image", "PNG");
  if (is_one_of(extension, ".xls .xlsb .ods .numbers"))
    return advice("a spreadsheet", ".xlsx, or save it as 'CSV UTF-8'");
  if (extension == ".zip")
    return "a zip archive, which milgrad does not read; unpack it: unzip " + shell_word(path.string());
  if (extension == ".arff") return advice("a Weka ARFF file", table);
  if (extension == ".mat") return advice("a MATLAB file", table + ", or a .npy file for each bag");
  if (is_one_of(extension, ".pkl .pickle")) return advice("a Python archive", "a .npy file for each bag");
  if (is_one_of(extension, ".parquet .feather .json")) return advice("a data frame", table);
  if (is_one_of(extension, ".mha .mhd .nrrd .mgz")) return advice("a volume", "NIfTI");
  if (is_one_of(extension, ".svs .ndpi .mrxs .scn .vms .bif .isyntax"))
    return fmt::format("a whole slide ({}). {}", extension, whole_slide_advice);
  if (!is_dicom(path)) return "";
  return "a DICOM file, which milgrad does not read; convert it to NIfTI: mkdir -p nifti && dcm2niix -z y -b "
         "n -f %f -o nifti " +
         folder;
}

}  // namespace milgrad::app
