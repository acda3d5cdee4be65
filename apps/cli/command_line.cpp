#include <milgrad/apps/cli/command_line.hpp>

#include <CLI/CLI.hpp>

namespace milgrad::app {
namespace {

CLI::Option* declare(CLI::App& parser, const Option& option) {
  if (option.kind == Option::toggle)
    return parser.add_flag_callback(
        option.name, [&option] { option.set(""); }, option.help);
  if (option.kind == Option::value || option.kind == Option::argument) {
    return parser.add_option_function<std::string>(option.name, option.set, option.help)
        ->take_last()
        ->required(option.kind == Option::argument);
  }
  const auto set_each = [&option](const std::vector<std::string>& values) {
    std::for_each(values.begin(), values.end(), option.set);
  };
  return parser.add_option_function<std::vector<std::string>>(option.name, set_each, option.help)
      ->delimiter(option.kind == Option::list ? ',' : '\0')
      ->allow_extra_args(!option.name.starts_with('-'));
}

}  // namespace

std::optional<std::string> parse_command_line(int argc, const char* const* argv,
                                              const std::vector<Command>& commands,
                                              const std::string& version) {
  CLI::App app("Attention-based multiple instance learning on a CPU.", "milgrad");
  app.footer("Example:\n  milgrad mnist\nEach command has its own --help.");
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.push_back(command.name);
    CLI::App& parser = *app.add_subcommand(command.name, command.purpose);
    parser.footer("Example:\n  milgrad " + command.name + " " + command.example);
    for (const Option& option : command.options) {
      CLI::Option* declared = declare(parser, option)->type_name(option.type)->group(option.group);
      if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail("{} (see --help)", error.what());
  }
  require(!app.get_subcommands().empty(), "give a command: {} (see --help)", fmt::join(names, ", "));
  return app.get_subcommands()[0]->get_name();
}

}  // namespace milgrad::app
