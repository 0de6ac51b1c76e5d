#include "attempt/rivals.h"

#include <gtest/gtest.h>

namespace testberth::attempt {
namespace {

std::string holder_for(std::string_view line, const std::vector<Neighbour>& neighbours,
                       std::string_view own_text = "") {
  const std::optional<Rival> rival = rival_for_port(line, own_text, neighbours);
  return rival ? rival->name + "/" + rival->resource : "nobody";
}

TEST(Rivals, APortThatTheLineNamesMustBeTheOneThatANeighbourHas) {
  const std::vector<Neighbour> two{{"a", {.ports = {808}}}, {"b", {.ports = {8080}, .sockets = {"/run/db.sock"}}}};
  EXPECT_EQ(holder_for("listen tcp :8080: bind: address already in use", two), "b/port 8080");
  EXPECT_EQ(holder_for("bind /run/db.sock: Address already in use", two), "b//run/db.sock");
  for (const char* line : {"bind 127.0.0.1:9090 failed", "Port 9090 is in use", "[::]:9090", "('0.0.0.0', 9090)"})
    EXPECT_EQ(holder_for(line, two), "nobody") << line;
}

TEST(Rivals, WithNoPortInTheLineANeighbourIsNamedOnlyIfTheTestNamesItsPort) {
  const char* line = "server.cpp:120: bind: Address already in use";
  EXPECT_EQ(holder_for(line, {{"a", {.ports = {80}}}, {"idle"}}), "/port 80");
  EXPECT_EQ(holder_for(line, {{"a", {.ports = {50001}}}}, "serve 50001"), "a/port 50001");
  EXPECT_EQ(holder_for(line, {{"a", {.ports = {50001}}}}, "serve 150001"), "nobody");
  EXPECT_EQ(holder_for(line, {{"a", {.ports = {80}}}, {"b", {.ports = {81}}}}), "/ports 80, 81");
  EXPECT_EQ(holder_for(line, {{"idle"}}), "nobody");
}

}  // namespace
}  // namespace testberth::attempt
