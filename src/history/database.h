// SQLite with ownership, and with its errors as exceptions that do not leave this room.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace testberth::history {

struct DatabaseError : std::runtime_error {
  enum class Kind { kCorrupt, kBusy, kOther };
  DatabaseError(Kind of_kind, const std::string& message) : std::runtime_error(message), kind(of_kind) {}
  Kind kind;
};

class Statement {
 public:
  Statement(sqlite3* database, std::string_view sql);

  // Starts over with these parameters. Text must stay alive while rows are read.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // False when there is no row left.
  bool step();

  [[nodiscard]] std::optional<std::int64_t> integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

 private:
  void reset();
  void bind(int index, std::int64_t value);
  void bind(int index, const std::optional<std::int64_t>& value);
  void bind(int index, double value);
  void bind(int index, const std::string& value);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  void wait_for_locks(int milliseconds);
  void execute(const std::string& sql);
  [[nodiscard]] Statement prepare(std::string_view sql) const { return {handle_.get(), sql}; }
  [[nodiscard]] std::int64_t first_integer(std::string_view sql) const;

  // Ends the transaction, if one is open, and keeps nothing of it.
  void roll_back() noexcept;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace testberth::history
