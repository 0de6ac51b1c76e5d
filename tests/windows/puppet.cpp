// Does as its arguments say. After "echo" it prints each of the rest in brackets instead.
#include "puppet.h"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty() || arguments.front() != "echo")
    return stand_in::exit_code_after([&] { stand_in::take_in_turn(stand_in::puppet_steps(), arguments); });
  for (size_t i = 1; i < arguments.size(); ++i) stand_in::put("[" + arguments[i] + "]\n");
  return 0;
}
